#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The rule of "make lint" that includes in the driver point downwards.

# shellcheck source=selftests/host/host.sh
. "$(dirname "$0")/host.sh"

# judged STATUS FILE LINE: a driver in which only FILE includes anything gets that status.
judged() {
	local driver=$scratch/driver

	rm -rf "$driver"
	mkdir -p "$driver"/{hw,counter,perf,policy/verify,budget,"$(dirname "$2")"}
	touch "$driver"/{apmu.h,hw/{hw,regs}.h,counter/counter.h,perf/perf.h,budget/budget.h} \
		"$driver"/policy/{policy.h,verify/verify.h}
	printf '\n%s\n' "$3" >"$driver/$2"
	exits "$1" tools/lint/layers "$driver"
}

includes_of_lower_layers_pass() {
	judged 0 counter/a.c '#include "counter.h"'
	judged 0 counter/a.c '#include "hw/hw.h"'
	judged 0 budget/a.c '#include "hw/hw.h"'
	judged 0 policy/a.c '#include "verify/verify.h"'
	judged 0 hw/a.c '#include "apmu.h"'
	judged 0 hw/a.c '#include <linux/io.h>'
	judged 0 apmu.h '#include "hw/regs.h"'
	judged 0 driver.c '#include "budget/budget.h"'
}

an_upward_include_fails_however_it_is_written() {
	judged 1 hw/a.c '#include "counter/counter.h"'
	grep -q '^hw/a.c:2: hw may not include counter/counter.h' "$scratch/out"
	judged 1 hw/a.h '#include <counter/counter.h>'
	judged 1 hw/a.c ' #  include"../counter/counter.h"'
	judged 1 counter/inner/a.c '#include "policy/policy.h"'
	judged 1 policy/verify/a.c '#include "../policy.h"'
	judged 1 policy/verify/a.c '#include "hw/hw.h"'
	judged 1 apmu.h '#include "counter/counter.h"'
}

a_sideways_include_fails() {
	judged 1 budget/a.c '#include "perf/perf.h"'
	judged 1 perf/a.c '#include "budget/budget.h"'
}

a_new_folder_must_be_given_its_place() {
	judged 1 new/a.c '#include "hw/hw.h"'
	grep -q 'in no layer' "$scratch/out"
}

run_tests includes_of_lower_layers_pass an_upward_include_fails_however_it_is_written \
	a_sideways_include_fails a_new_folder_must_be_given_its_place
