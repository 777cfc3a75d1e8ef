/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RESTLESS_H
#define RESTLESS_H

enum fate { FATE_LIVE, FATE_TRAP, FATE_RUN_AWAY };

#endif
