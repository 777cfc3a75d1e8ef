/* SPDX-License-Identifier: GPL-2.0-only */
/* The rounds of the workloads that live in the kernel. Each returns 0 or a negative errno. */
#ifndef APMU_KERNEL_LOADS_H
#define APMU_KERNEL_LOADS_H

struct workload;

int workload_spawn_program(struct workload *load);
int workload_start_thread(struct workload *load);
int workload_write_file(struct workload *load);
int workload_await_timer(struct workload *load);
int workload_copy_zeros(struct workload *load);
int workload_flush_l1(struct workload *load);
int workload_add_atomically(struct workload *load);
int workload_protect_page(struct workload *load);
/* Runs once on each CPU that it may, as any process does that is not pinned. */
int workload_visit_cpus(void);

#endif
