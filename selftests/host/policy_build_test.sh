#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The rule that builds a user's policy, from an installed copy and outside this tree.

# shellcheck source=selftests/host/host.sh
. "$(dirname "$0")/host.sh"

installed=$(mktemp -d)
trap 'rm -rf "$installed"' EXIT
make -s -C tools/pe O="$installed/obj" DESTDIR="$installed" PREFIX=/usr install >/dev/null
sdk=$installed/usr/share/apmu

# build STATUS NAME
build() {
	exits "$1" make -s -C "$scratch" -f "$sdk/policy.mk" "$2.apmu"
}

# write_policy DECLARATIONS STATEMENTS
write_policy() {
	cat >"$scratch/user.c" <<-EOF
		#include <apmu/policy.h>
		struct state { uint32_t n; uint64_t wide; void (*call)(void); char text[40]; };
		$1
		static void period(struct state *s) { $2 }
		APMU_STATE(struct state);
		APMU_POLICY(.name = "user", .period = 1000, APMU_ON(PERIOD, period));
	EOF
}

# refuses DECLARATIONS STATEMENTS WORDS
refuses() {
	write_policy "$1" "$2"
	build 2 user
	grep -F -e "$3" "$scratch/err"
	[[ ! -e $scratch/user.apmu ]]
}

the_example_builds_to_the_same_file_anywhere() {
	cp "$sdk/example/bursts.c" "$scratch"
	build 0 bursts
	cmp "$scratch/bursts.apmu" "$installed/obj/bursts.apmu"
}

the_checker_is_not_left_behind() {
	write_policy '' 's->n++;'
	build 0 user
	[[ ! -e $scratch/.apmu-check ]]
	make -q -C "$scratch" -f "$sdk/policy.mk" user.apmu
	rm "$scratch/user.apmu"
	refuses '' 's->wide /= s->n;' 'cannot divide'
	[[ ! -e $scratch/.apmu-check ]]
}

switches_shifts_and_copies_need_no_library() {
	write_policy '' 'switch (s->n) {
		case 0: s->n = 7; break; case 1: s->n = 3; break; case 2: s->n = 9; break;
		case 3: s->n = 4; break; case 4: s->n = 1; break; case 5: s->n = 8; break; }
		s->wide <<= s->n; s->wide *= 1000; memcpy(s->text, s->text + 20, s->n);'
	build 0 user
}

data_outside_the_state_is_explained() {
	refuses 'static int calls;' 's->n = calls++;' "'calls' is a global or static variable"
	refuses '' 'static int last; s->n = last++;' "'last' is a global or static variable"
	refuses 'static const int table[] = { 3, 1, 4, 1, 5 };' 's->n = table[s->n];' \
		"'table' is constant data"
	refuses '' 's->n = "a string"[s->n];' 'cannot read a string'
}

library_calls_are_explained() {
	refuses 'int puts(const char *);' 'puts(s->text);' "'puts' is not defined here"
	refuses '' 's->wide /= s->n;' 'cannot divide 64-bit numbers'
	refuses '' 's->n = (float)s->n / (float)s->wide;' 'cannot use floating point'
	refuses '' 's->n = __builtin_clz(s->n);' 'write a loop'
}

forbidden_instructions_are_explained() {
	refuses '' 's->call(); s->n++;' '(user.c:4) jumps through a pointer'
	refuses 'static void f(void) {}' 's->call = f;' "cannot take the address of 'f'"
	refuses '' 's->n++; __asm__ volatile("wfi");' 'is wfi'
}

mistakes_that_the_compiler_can_see_are_explained() {
	refuses '' 's->n = apmu_delta(5, &s->n);' 'the policy has no such event'
	refuses '' 'apmu_emit(64);' "larger than the policy's .record_size"
	refuses '' 'apmu_throttle(2);' 'needs .flags = APMU_IMAGE_THROTTLES'
	refuses 'static int f(int n) { return n < 2 ? n : f(n - 1) * f(n - 2); }' 's->n = f(s->n);' \
		"'f' is recursive"
}

a_missing_description_is_explained() {
	echo '#include <apmu/policy.h>' >"$scratch/user.c"
	build 2 user
	grep 'there is no APMU_POLICY' "$scratch/err"
	grep 'there is no APMU_STATE' "$scratch/err"
}

run_tests the_example_builds_to_the_same_file_anywhere switches_shifts_and_copies_need_no_library \
	data_outside_the_state_is_explained library_calls_are_explained \
	forbidden_instructions_are_explained mistakes_that_the_compiler_can_see_are_explained \
	a_missing_description_is_explained the_checker_is_not_left_behind
