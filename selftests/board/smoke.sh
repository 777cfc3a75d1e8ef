#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317 # run_tests calls the functions
# Counting, sampling, a policy and a budget, for kernels and boards that do not run every suite.

. ./board.sh

teardown() {
	end_budget
}

samples_arrive() {
	./take_samples 1
}

a_budget_holds() {
	set_budget 1-3
	hog 2 MMr
	let_hog_run 1
	budget_held 70
}

run_tests counts_are_right samples_arrive a_policy_runs a_budget_holds
