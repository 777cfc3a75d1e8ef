# SPDX-License-Identifier: GPL-2.0-only

.PHONY: help module demo test test-debug bench lint kernels shell guest qemu docs install deb bundle \
	test-systemd soundness test-long test-seeds clean

ifdef KDIR
.DEFAULT_GOAL := module
endif

help:
	@echo 'make demo                 boot Linux on the model and save a control loop'
	@echo 'make test [SUITES=...]    run the tests; CORES=8 runs them on eight cores'
	@echo 'make test-debug           run them with lockdep, KASAN and kmemleak, and on PREEMPT_RT'
	@echo 'make test-systemd         test the recipes for services, with systemd in the guest'
	@echo 'make test-long            run the tests that take many seconds each'
	@echo 'make test-seeds           run the budget tests with five tick phases and page placements'
	@echo 'make bench [BENCH=...]    run the experiments; BOARD=lab or BOARD=c chooses the chip'
	@echo 'make soundness [SEED=...] run a million random policies past the verifier'
	@echo 'make lint [FILES=...]     run the linters'
	@echo 'make kernels              compile the driver against each kernel series'
	@echo 'make shell                open a shell in the guest'
	@echo 'make docs                 build the manual in build/html'
	@echo 'make KDIR=DIR             build only the module, against the kernel headers in DIR'
	@echo 'make install              install the riscv64 tools under DESTDIR and PREFIX'
	@echo 'make deb                  build Debian packages in build/deb'
	@echo 'make bundle KDIR=DIR      build a folder that runs on any image, in build/apmu-bundle'
	@echo 'make clean                remove what was built here; the cache stays'

module:
	$(MAKE) -C $(or $(KDIR),$(error name the kernel's headers: make KDIR=DIR)) M=$(CURDIR) modules

demo:
	@tools/vm/run --share tools/demo -- sh /mnt/share/demo.sh

test:
	@tools/vm/test $(SUITES)

test-systemd:
	@selftests/resctrl/systemd/run

test-debug:
	@tools/vm/test-kernels debug,rt $(SUITES)

test-long:
	@RUNS=runs.long tools/vm/test budget cli

test-seeds:
	@status=0; for seed in $(or $(SEED),1 2 3 4 5); do \
		echo "SEED=$$seed"; APMU_TEST_SEED=$$seed tools/vm/test budget || status=1; \
	done; exit $$status

bench:
	@tools/bench/run $(BENCH)

soundness:
	@tools/soundness/run 1000000 $(or $(SEED),2)

lint:
	@tools/lint/run $(FILES)

kernels:
	@tools/vm/kernels $(LINK)

shell:
	@tools/vm/run --shell

guest:
	@tools/vm/build-guest

qemu:
	@tools/vm/host-packages
	@tools/vm/build-qemu

docs:
	@tools/vm/host-packages --lint
	/usr/bin/sphinx-build -q -E -W --keep-going -C -D project='APMU driver' \
		-D highlight_language=none -D html_show_copyright=0 Documentation build/html

install: $(if $(KDIR),module)
	@tools/package/install
ifdef KDIR
	$(MAKE) -C $(KDIR) M=$(CURDIR) INSTALL_MOD_PATH="$$DESTDIR" modules_install
endif

deb:
	@tools/package/deb

bundle:
	@tools/package/bundle

clean:
	$(RM) -r build
	find . -path ./.git -prune -o -type f \( -name '*.o' -o -name '*.ko' -o -name '*.mod' \
		-o -name '*.mod.c' -o -name '.*.cmd' -o -name Module.symvers \
		-o -name modules.order \) -exec $(RM) {} +
