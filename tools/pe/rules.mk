# SPDX-License-Identifier: GPL-2.0-only
# For Makefiles in this tree that build policies: the recipe is $(build-policy).

APMU_INCLUDES := $(TOP)/include $(TOP)/include/uapi
APMU_CHECK := $(O)/apmu-check
POLICY_CFLAGS := -Werror -ffile-prefix-map=$(TOP)/= -iquote $(TOP)/drivers/perf/apmu

include $(TOP)/tools/pe/sdk/policy.mk
