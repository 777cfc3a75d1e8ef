# SPDX-License-Identifier: GPL-2.0-only

include $(TOP)/tools/pe/rules.mk

DATA := $(filter-out cli/pe,$(DATA)) $(O)/crash.apmu $(dir $(O))pe/bursts.apmu
PROGRAMS += $(O)/example-shared $(O)/example-static

$(O)/%.apmu: cli/pe/%.c $(APMU_SDK_FILES)
	$(build-policy)

# The example of libapmu(3), built as that page says, against the installed files alone.
INSTALLED := $(abspath $(O)/../root)
LIBAPMU_FLAGS = $$(PKG_CONFIG_SYSROOT_DIR=$(INSTALLED) \
		   PKG_CONFIG_LIBDIR=$(INSTALLED)$(LIBDIR)/pkgconfig \
		   $(PKG_CONFIG) --keep-system-cflags --keep-system-libs --cflags --libs libapmu)

$(O)/example.c: $(TOP)/tools/lib/libapmu.3
	@mkdir -p $(@D)
	sed -n '/^\.EX/,/^\.EE/{ /^\.E/d; s/\\-/-/g; s/\\e/\\/g; p; }' $< >$@

$(O)/example-shared: $(O)/example.c $(LIBAPMU)
	$(CC) $(CFLAGS) -o $@ $< $(LIBAPMU_FLAGS)

$(O)/example-static: $(O)/example.c $(LIBAPMU)
	$(CC) $(CFLAGS) -o $@ $< -Wl,-Bstatic $(LIBAPMU_FLAGS) -Wl,-Bdynamic
