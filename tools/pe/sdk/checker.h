/* SPDX-License-Identifier: GPL-2.0-only */
/* The driver's checker of policy files, whole, for one file of a program on the host. */
#ifndef SDK_CHECKER_H
#define SDK_CHECKER_H

#include "kernel.h"

#include "policy/verify/decode.c"
#include "policy/verify/image.c"
#include "policy/verify/instructions.c"
#include "policy/verify/lines.c"
#include "policy/verify/parameters.c"
#include "policy/verify/sandbox.c"

#endif
