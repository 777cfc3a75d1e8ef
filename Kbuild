# SPDX-License-Identifier: GPL-2.0-only
# Outside a Linux tree, this stands in for drivers/perf/apmu/Kconfig. It chooses every part that
# the kernel allows. To leave one out, give make CONFIG_APMU_BUDGET=n or the like.

apmu-lacking = $(strip $(foreach option,$(1),$(if $(filter y m,$($(option))),,$(option))))

# $(call apmu-allowed,PART,NEEDED OPTIONS): y or n. "make clean" has no options, and says nothing.
apmu-allowed = $(if $(call apmu-lacking,$(2)),n$(if $(CONFIG_MODULES),$(info \
	apmu: leaving out $(1), which needs $(call apmu-lacking,$(2)))),y)

CONFIG_APMU := m
CONFIG_APMU_SAMPLING := $(call apmu-allowed,CONFIG_APMU_SAMPLING,CONFIG_EVENT_TRACING)
CONFIG_APMU_POLICY := $(call apmu-allowed,CONFIG_APMU_POLICY,CONFIG_TRACEPOINTS CONFIG_FW_LOADER)
CONFIG_APMU_BUDGET := $(call apmu-allowed,CONFIG_APMU_BUDGET,CONFIG_APMU_POLICY)
CONFIG_APMU_IRQ := $(if $(filter y,$(CONFIG_APMU_SAMPLING) $(CONFIG_APMU_POLICY)),y,n)

apmu-parts := CONFIG_APMU_SAMPLING CONFIG_APMU_POLICY CONFIG_APMU_BUDGET CONFIG_APMU_IRQ
export CONFIG_APMU $(apmu-parts)
subdir-ccflags-y += $(foreach part,$(apmu-parts),$(if $(filter y,$($(part))),-D$(part)))

obj-y += drivers/perf/apmu/
