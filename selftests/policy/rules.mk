# SPDX-License-Identifier: GPL-2.0-only

include $(TOP)/tools/pe/rules.mk

DATA := $(filter-out policy/policies,$(DATA)) $(O)/policy/bursts.apmu \
	$(patsubst policy/policies/%.c,$(O)/policy/%.apmu,$(wildcard policy/policies/*.c))

$(O)/policy/%.apmu: policy/policies/%.c $(APMU_SDK_FILES)
	$(build-policy)

$(O)/policy/%.apmu: $(TOP)/tools/pe/example/%.c $(APMU_SDK_FILES)
	$(build-policy)
