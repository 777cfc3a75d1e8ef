// SPDX-License-Identifier: GPL-2.0-only
/*
 * Debian 13's libelf.a calls these two and lacks them. They keep a tree of raw
 * chunks, which starts zeroed and to which our programs never add.
 */

void eu_search_tree_init(void)
{
}

void eu_search_tree_fini(void)
{
}
