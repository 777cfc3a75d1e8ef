/*
 * he-soc: the calls from translated code into the model
 *
 * An index is an instruction's place in its block.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/* The block's first line of DRAM, and how many it covers */
DEF_HELPER_FLAGS_3(he_soc_fetch, TCG_CALL_NO_RWG, void, env, i32, i32)

/* The address, the MMU index, the index, and an atomic's size */
DEF_HELPER_FLAGS_4(he_soc_load, TCG_CALL_NO_RWG, void, env, tl, i32, i32)
DEF_HELPER_FLAGS_4(he_soc_store, TCG_CALL_NO_RWG, void, env, tl, i32, i32)
DEF_HELPER_FLAGS_5(he_soc_atomic, TCG_CALL_NO_RWG, void, env, tl, i32, i32, i32)
DEF_HELPER_FLAGS_5(he_soc_reserve, TCG_CALL_NO_RWG,
                   void, env, tl, i32, i32, i32)

/* The index */
DEF_HELPER_FLAGS_2(he_soc_flush_caches, TCG_CALL_NO_RWG, void, env, i32)
/* The address, the ASID, and the fields of a TLB key that they stand for */
DEF_HELPER_FLAGS_4(he_soc_flush_tlbs, TCG_CALL_NO_RWG, void, env, tl, tl, i64)

/* The rest run only while the event unit asks for them. */

/* The event codes, and the index */
DEF_HELPER_FLAGS_3(he_soc_commit, TCG_CALL_NO_RWG, void, env, i32, i32)
/* The PC's offset in its page, and the index */
DEF_HELPER_FLAGS_3(he_soc_milestone, TCG_CALL_NO_WG, void, env, i32, i32)
