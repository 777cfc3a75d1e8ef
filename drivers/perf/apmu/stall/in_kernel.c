// SPDX-License-Identifier: GPL-2.0-only
/*
 * Waiting inside the kernel, in the doorbell's interrupt.
 *
 * One huge system call, or a kernel thread, can overrun a budget before it ever
 * returns. Such code waits here, but only where it cannot hold a spinlock, and
 * only while no task from outside wants a sleeping lock.
 *
 * The lock tracepoints report a task that waits for a mutex or sleeps on a rwsem,
 * but not one that spins on a rwsem's running writer. So code that may be such a
 * writer waits only if the lock is known, and can be watched.
 */
#include <linux/fdtable.h>
#include <linux/fs.h>
#include <linux/hardirq.h>
#include <linux/mm_types.h>
#include <linux/sched/rt.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include <asm/csr.h>
#include <asm/syscall.h>
#include <asm/unistd.h>

#include <trace/events/lock.h>

#include "internal.h"

/* A smaller debt is paid on the way back to user space. */
#define APMU_DEEP_DEBT_US		1000

/*
 * The line must stay low until the CPU is back in the interrupted code, or the
 * doorbell would outrank that code for ever. If that took longer, the steps double.
 */
#define APMU_STEPS_AFTER_WAIT		4
#define APMU_MOST_STEPS_AFTER_WAIT	64

/* Each ring delays the holder of a lock, and so whoever wants it. */
#define APMU_STEPS_WHILE_WANTED		256

/* A CPU that waits here ticks, and rings after each tick. That may take 1 / this of a budget. */
#define APMU_TICK_SHARE_OF_WAIT		8

#define APMU_STALE_CONTENTION		(HZ / 5)

/* Stands for one task's wait for one lock, and is never 0. */
static unsigned long apmu_contender(void *lock)
{
	return ((unsigned long)current * 3 + (unsigned long)lock) | 1;
}

/* Whoever has waited since long before @now waits for something else, such as a terminal. */
static bool apmu_contends(const struct apmu_contender *contender, unsigned long now)
{
	return READ_ONCE(contender->id) &&
	       time_before(now, READ_ONCE(contender->since) + APMU_STALE_CONTENTION);
}

static void apmu_on_contention_begin(void *data, void *lock, unsigned int flags)
{
	unsigned long id = apmu_contender(lock);
	struct apmu_stall *stall = data;

	if (flags & LCB_F_SPIN && !(flags & LCB_F_MUTEX))
		return;
	if (apmu_account_is_limited(this_cpu_read(stall->cpus->account)) && !rt_task(current))
		return;

	/* A mutex is reported twice: before the spin, and again before the sleep. */
	for (int i = 0; i < APMU_MOST_CONTENDERS; i++)
		if (READ_ONCE(stall->contenders[i].id) == id)
			return;
	for (int i = 0; i < APMU_MOST_CONTENDERS; i++) {
		struct apmu_contender *slot = &stall->contenders[i];
		unsigned long old = READ_ONCE(slot->id);

		if (!apmu_contends(slot, jiffies) && cmpxchg(&slot->id, old, id) == old) {
			WRITE_ONCE(slot->since, jiffies);
			return;
		}
	}
}

static void apmu_on_contention_end(void *data, void *lock, int result)
{
	unsigned long id = apmu_contender(lock);
	struct apmu_stall *stall = data;

	for (int i = 0; i < APMU_MOST_CONTENDERS; i++)
		if (READ_ONCE(stall->contenders[i].id) == id)
			cmpxchg(&stall->contenders[i].id, id, 0);
}

int apmu_contention_watch(struct apmu_stall *stall)
{
	int err;

	if (stall->contention_begin.tracepoint)
		return 0;

	memset(stall->contenders, 0, sizeof(stall->contenders));
	err = apmu_probe_attach(&stall->contention_end, "contention_end", apmu_on_contention_end,
				stall);
	if (!err)
		err = apmu_probe_attach(&stall->contention_begin, "contention_begin",
					apmu_on_contention_begin, stall);
	if (err)
		apmu_contention_unwatch(stall);

	return err;
}

void apmu_contention_unwatch(struct apmu_stall *stall)
{
	if (!stall->contention_end.tracepoint)
		return;

	apmu_probe_detach(&stall->contention_begin);
	apmu_probe_detach(&stall->contention_end);
	apmu_probes_synchronize();
}

static bool apmu_rwsem_has_spinner(struct rw_semaphore *rwsem)
{
#if defined(CONFIG_RWSEM_SPIN_ON_OWNER) && !defined(CONFIG_PREEMPT_RT)
	return rwsem && osq_is_locked(&rwsem->osq);
#else
	return false;
#endif
}

static bool apmu_lock_is_wanted(struct apmu_wait *wait)
{
	unsigned long first_rung = this_cpu_read(wait->stall->cpus->first_rung);

	for (int i = 0; i < APMU_MOST_CONTENDERS; i++)
		if (apmu_contends(&wait->stall->contenders[i], first_rung))
			return true;

	return apmu_is_boosted(current) || apmu_rwsem_has_spinner(wait->watched);
}

static bool apmu_kernel_spin_must_end(struct apmu_wait *wait)
{
	/* Linux 6.1 masks external interrupts while it handles one. */
	if (csr_read(CSR_IP) & (csr_read(CSR_IE) | IE_EIE))
		wait->end = APMU_STALL_INTERRUPTED;
	else if (apmu_lock_is_wanted(wait))
		wait->end = APMU_STALL_BOOSTED;

	return wait->end != APMU_STALL_RELEASED;
}

static bool apmu_kernel_debt_spin_must_end(struct apmu_wait *wait)
{
	return apmu_kernel_spin_must_end(wait) || apmu_account_runs_free(wait->account);
}

/* An interrupt is an RCU read section, which keeps the file and its inode. */
static struct rw_semaphore *apmu_rwsem_of_file(unsigned int fd)
{
	struct file *file = files_lookup_fd_raw(current->files, fd);
	struct inode *inode = file ? READ_ONCE(file->f_inode) : NULL;

	return inode ? &inode->i_rwsem : NULL;
}

/* Whether the system call is one that can be long, and whose rwsem, if any, is known. */
static bool apmu_find_rwsem(struct apmu_wait *wait)
{
	struct pt_regs *user = task_pt_regs(current);

	if (user->cause != EXC_SYSCALL)
		return false;

	switch (syscall_get_nr(current, user)) {
	case __NR_write:
	case __NR_writev:
	case __NR_pwrite64:
	case __NR_pwritev:
	case __NR_pwritev2:
		wait->copies = true;
		fallthrough;
	case __NR_sendfile:
	case __NR_fallocate:
		wait->watched = apmu_rwsem_of_file(user->orig_a0);
		return wait->watched;
	case __NR_splice:
	case __NR_copy_file_range:
		wait->watched = apmu_rwsem_of_file(user->a2);
		return wait->watched;
	case __NR_mmap:
	case __NR_madvise:
	case __NR_mlock:
	case __NR_mlockall:
		wait->watched = &current->mm->mmap_lock;
		return true;
	case __NR_read:
	case __NR_readv:
	case __NR_pread64:
	case __NR_preadv:
	case __NR_preadv2:
		wait->copies = true;
		return true;
	default:
		return false;
	}
}

/*
 * Under a small budget a wait causes more traffic than most of the kernel's chores have left.
 * So there a kernel thread waits only once it has run from one tick to the next.
 */
static bool apmu_chore_had_better_finish(struct apmu_wait *wait)
{
	return READ_ONCE(wait->account->tick) >
	       wait->stall->apmu->clock_hz / HZ / APMU_TICK_SHARE_OF_WAIT &&
	       jiffies - this_cpu_read(wait->stall->cpus->first_rung) < 2;
}

static bool apmu_may_wait_at(struct apmu_wait *wait, struct pt_regs *regs)
{
	/* The RCU test covers PREEMPT_RT's spinlocks, which leave preemption on. */
	bool preemptible = IS_ENABLED(CONFIG_PREEMPT_COUNT) && preempt_count() == HARDIRQ_OFFSET &&
			   !rcu_preempt_depth();
	/* Without a preempt count, only a copy to or from user space is known to be safe. */
	bool copying = regs->status & SR_SUM && !softirq_count() &&
		       hardirq_count() == HARDIRQ_OFFSET;

	if (user_mode(regs))
		return !need_resched();
	if (current->flags & PF_KTHREAD && apmu_chore_had_better_finish(wait))
		return false;
	if (current->flags & (PF_KTHREAD | PF_IO_WORKER))
		return preemptible && !rt_task(current);
	if (current->flags & PF_EXITING || need_resched())
		return false;
	if (apmu_find_rwsem(wait))
		return preemptible || copying;

	return copying && !pagefault_disabled();
}

/* Whether the PC or any register has changed since the last wait. */
static bool apmu_has_moved(struct apmu_stall_cpu *cpu, struct pt_regs *regs)
{
	unsigned long before = cpu->fingerprint;

	cpu->fingerprint = 0;
	for (const unsigned long *reg = (void *)regs; reg != &regs->status; reg++)
		cpu->fingerprint += *reg;

	return cpu->fingerprint != before;
}

/* The code is owed no progress after such a wait, or every tick would let it run. */
static bool apmu_was_only_interrupted(const struct apmu_wait *wait)
{
	return wait->end == APMU_STALL_INTERRUPTED &&
	       wait->ns > apmu_cycles_to_ns(wait->stall->apmu, APMU_DOORBELL_STEP_CYCLES);
}

/* It will return to user space, and can sleep there. */
static bool apmu_is_in_call(struct pt_regs *regs)
{
	return !user_mode(regs) && !(current->flags & (PF_KTHREAD | PF_IO_WORKER));
}

/* Returns whether it has set the next ring, as it does after a wait. */
bool apmu_wait_in_kernel(struct apmu_stall_cpu *cpu, struct pt_regs *regs)
{
	struct apmu *apmu = cpu->stall->apmu;
	struct apmu_wait wait = {
		.stall = cpu->stall,
		.account = READ_ONCE(cpu->account),
		.ip = instruction_pointer(regs),
		.must_end = apmu_kernel_spin_must_end,
	};
	s32 longest = apmu_us_to_cycles(apmu, APMU_LONGEST_SPIN_US);
	unsigned int steps = APMU_STEPS_AFTER_WAIT, last_steps = cpu->steps;
	s32 debt, refill = READ_ONCE(wait.account->refill);
	bool may_wait = apmu_may_wait_at(&wait, regs), is_deep;

	if (!may_wait && !wait.copies)
		return false;
	if (apmu_lock_is_wanted(&wait)) {
		apmu_ring_again_in(cpu, APMU_STEPS_WHILE_WANTED);
		return true;
	}

	debt = apmu_account_debt(wait.account);
	is_deep = debt > (cpu->stalled_in_kernel ? -refill / 2 :
						   apmu_us_to_cycles(apmu, APMU_DEEP_DEBT_US));
	if (!may_wait) {
		/* It is between two copies, so the next ring is likely to catch it in one. */
		if (is_deep)
			apmu_ring_again_in(cpu, APMU_STEPS_AFTER_WAIT);
		return is_deep;
	}

	if (is_deep) {
		cpu->stalled_in_kernel = true;
		if (apmu_is_in_call(regs) && !apmu_long_call_may_wait(cpu, wait.account, debt))
			return false;

		wait.must_end = apmu_kernel_debt_spin_must_end;
		apmu_doorbell_mute(cpu);
		if (apmu_spin_for(&wait, min(debt + refill, longest)))
			apmu_long_call_has_paid(wait.account);
	} else if (debt <= 0) {
		apmu_spin_while_held(&wait);
	}
	if (!wait.begun)
		return false;

	apmu_wait_end(&wait);
	cpu->stalled_in_kernel = true;
	if (wait.end == APMU_STALL_RESPITE)
		steps = APMU_MOST_STEPS_AFTER_WAIT;
	else if (!apmu_has_moved(cpu, regs) && !apmu_was_only_interrupted(&wait))
		steps = clamp_t(unsigned int, 2 * last_steps, steps, APMU_MOST_STEPS_AFTER_WAIT);
	apmu_ring_again_in(cpu, steps);

	return true;
}
