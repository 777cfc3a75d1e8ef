// SPDX-License-Identifier: GPL-2.0-only
/* The processing element: its scratchpads, its runtime, and the watchdog over it. */
#include <linux/bitfield.h>
#include <linux/delay.h>
#include <linux/device.h>
#include <linux/firmware.h>
#include <linux/iopoll.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/smp.h>

#include "compat.h"
#include "hw/hw.h"
#include "pe.h"
#include "refuse.h"

/* With one or two hook limits on top, a runaway is evicted in 7 ms and a hang noticed in 8. */
#define WATCHDOG_PERIOD_US	6000
/*
 * The cache misses of that timer slow other CPUs by up to 1%, which a group
 * under its budget must not pay. So the driver's own policies alone are checked
 * seldom, and whenever they are slow to answer the host.
 */
#define WATCHDOG_QUIET_US	250000

/* How long to wait for an answer with interrupts off, before trying again later. */
#define ANSWER_CYCLES		2500
/* Long enough for all eight policies to run away in turn. */
#define PAUSE_ATTEMPTS		10000
/* A stall is never acknowledged, and takes effect after at most a divide (E9). */
#define STALL_CYCLES		100

#define APMU_PE_OWNER		"policy runtime"

/* The other half is the stack. */
static_assert(sizeof(struct apmu_rt_control) <= APMU_RT_DSPM_SIZE / 2);

static unsigned long cycles_to_us(struct apmu_pe *pe, u32 cycles)
{
	return DIV_ROUND_UP_ULL((u64)cycles * USEC_PER_SEC, pe->apmu->clock_hz);
}

/* Always with the pending bit, as a write without it could erase a wake-up (E15). */
static void ring(struct apmu_pe *pe, u32 command)
{
	pe->command = command;
	apmu_doorbell_write(&pe->doorbell, APMU_COUNT_PENDING | command);
}

static void stall(struct apmu_pe *pe)
{
	writel(APMU_STATUS_STALL, pe->apmu->regs + APMU_STATUS);
	ring(pe, pe->command | APMU_RT_RUN);
	apmu_counter_read(&pe->doorbell);
	udelay(cycles_to_us(pe, STALL_CYCLES));
}

static void boot(struct apmu_pe *pe)
{
	struct apmu *apmu = pe->apmu;

	writel(apmu->dspm_res->start, apmu->regs + APMU_SPARE0);
	writel(apmu->ispm_res->start, apmu->regs + APMU_BOOT);
	writel(0, apmu->regs + APMU_STATUS);
}

static void declare_dead(struct apmu_pe *pe)
{
	stall(pe);
	WRITE_ONCE(pe->state, APMU_PE_DEAD);
	queue_work(system_highpri_wq, pe->trouble);
}

u32 apmu_pe_get(struct apmu_pe *pe, u32 offset)
{
	lockdep_assert_held(&pe->lock);
	return readl_relaxed(pe->dspm + offset);
}

/* Scratchpads take only aligned words (E11), which memcpy_fromio() does not promise. */
void apmu_pe_get_words(struct apmu_pe *pe, u32 offset, void *data, size_t size)
{
	lockdep_assert_held(&pe->lock);
	__ioread32_copy(data, pe->dspm + offset, size / sizeof(u32));
}

static void put_words(struct apmu_pe *pe, void __iomem *to, const void *data, size_t size)
{
	lockdep_assert_held(&pe->lock);
	__iowrite32_copy(to, data, size / sizeof(u32));
}

void apmu_pe_set_words(struct apmu_pe *pe, u32 offset, const void *data, size_t size)
{
	put_words(pe, pe->dspm + offset, data, size);
}

void apmu_pe_set(struct apmu_pe *pe, u32 offset, u32 value)
{
	apmu_pe_set_words(pe, offset, &value, sizeof(value));
}

static bool try_pause(struct apmu_pe *pe)
{
	u32 sequence = (pe->command + FIELD_PREP(APMU_RT_SEQUENCE, 1)) & APMU_RT_SEQUENCE;
	u32 ack;

	ring(pe, sequence | (pe->command & APMU_RT_READERS));
	if (read_poll_timeout_atomic(apmu_pe_get, ack, ack == pe->command, 1,
				     cycles_to_us(pe, ANSWER_CYCLES), false,
				     pe, APMU_CONTROL(ack))) {
		ring(pe, pe->command | APMU_RT_RUN);
		return false;
	}

	/* The wait is the PE's next instruction. One more access lets it finish fetching. */
	apmu_counter_read(&pe->doorbell);
	return true;
}

void apmu_pe_pause(struct apmu_pe *pe)
	__acquires(&pe->lock)
{
	unsigned int attempts = 0;

	might_sleep();
	raw_spin_lock_irq(&pe->lock);
	while (pe->state == APMU_PE_RUNNING && !try_pause(pe)) {
		if (++attempts == PAUSE_ATTEMPTS)
			declare_dead(pe);
		raw_spin_unlock_irq(&pe->lock);
		if (attempts == 1 && !READ_ONCE(pe->suspects))
			apmu_pe_follow_housekeeping(pe);
		cond_resched();
		raw_spin_lock_irq(&pe->lock);
	}
}

void apmu_pe_resume(struct apmu_pe *pe)
	__releases(&pe->lock)
{
	if (pe->state == APMU_PE_RUNNING)
		ring(pe, pe->command | APMU_RT_RUN);
	raw_spin_unlock_irq(&pe->lock);
}

void apmu_pe_read(struct apmu_pe *pe, u32 offset, void *data, size_t size)
{
	unsigned long flags;

	for (size_t done = 0; done < size; done += APMU_PE_CHUNK) {
		raw_spin_lock_irqsave(&pe->lock, flags);
		apmu_pe_get_words(pe, offset + done, data + done,
				  min_t(size_t, size - done, APMU_PE_CHUNK));
		raw_spin_unlock_irqrestore(&pe->lock, flags);
	}
}

static void write_chunks(struct apmu_pe *pe, void __iomem *to, const void *data, size_t size)
{
	for (size_t done = 0; done < size; done += APMU_PE_CHUNK) {
		apmu_pe_pause(pe);
		put_words(pe, to + done, data + done, min_t(size_t, size - done, APMU_PE_CHUNK));
		apmu_pe_resume(pe);
	}
}

void apmu_pe_write(struct apmu_pe *pe, u32 offset, const void *data, size_t size)
{
	write_chunks(pe, pe->dspm + offset, data, size);
}

void apmu_pe_write_code(struct apmu_pe *pe, u32 offset, const void *code, size_t size)
{
	write_chunks(pe, pe->ispm + offset, code, size);
}

void apmu_pe_want_record(struct apmu_pe *pe, unsigned int slot)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pe->lock, flags);
	if (pe->state == APMU_PE_RUNNING && !(pe->command & BIT(slot))) {
		ring(pe, pe->command | BIT(slot));
		/* The request must have landed before the caller looks for records again. */
		apmu_counter_read(&pe->doorbell);
	}
	raw_spin_unlock_irqrestore(&pe->lock, flags);
}

static void wake_readers(struct irq_work *work)
{
	wake_up_interruptible_all(&container_of(work, struct apmu_pe, wake_readers)->readers);
}

static void apmu_pe_interrupt(void *data)
{
	struct apmu_pe *pe = data;
	u32 evictions;

	raw_spin_lock(&pe->lock);
	if (pe->command & APMU_RT_READERS) {
		ring(pe, pe->command & ~APMU_RT_READERS);
		irq_work_queue(&pe->wake_readers);
	}

	/* Read back, so that the line is down before the reason for it is looked at. */
	apmu_doorbell_write(&pe->interrupt, 0);
	apmu_counter_read(&pe->interrupt);
	evictions = apmu_pe_get(pe, APMU_CONTROL(evictions));
	if (evictions != pe->evictions) {
		pe->evictions = evictions;
		queue_work(system_highpri_wq, pe->trouble);
	}
	raw_spin_unlock(&pe->lock);
}

static bool has_new_heartbeat(struct apmu_pe *pe)
{
	return apmu_pe_get(pe, APMU_CONTROL(heartbeat)) != pe->heartbeat;
}

static bool answers_ping(struct apmu_pe *pe)
{
	bool alive;

	pe->heartbeat = apmu_pe_get(pe, APMU_CONTROL(heartbeat));
	ring(pe, pe->command);
	return !read_poll_timeout_atomic(has_new_heartbeat, alive, alive, 1,
					 cycles_to_us(pe, ANSWER_CYCLES), false, pe);
}

/*
 * A PE that is silent for a hook limit is restarted, whereupon the runtime
 * evicts the policy that it was in. If it stays silent it has hung (E10).
 *
 * Return: microseconds until the next check, or 0 for none.
 */
static unsigned int watchdog_check(struct apmu_pe *pe)
{
	if (pe->state != APMU_PE_RUNNING)
		return 0;

	if (!pe->strikes || has_new_heartbeat(pe)) {
		pe->strikes = !answers_ping(pe);
		if (pe->strikes)
			return APMU_PE_HOOK_LIMIT_US;
		return READ_ONCE(pe->suspects) ? WATCHDOG_PERIOD_US : WATCHDOG_QUIET_US;
	}

	if (++pe->strikes == 2) {
		stall(pe);
		boot(pe);
		ring(pe, pe->command);
		return APMU_PE_HOOK_LIMIT_US;
	}

	declare_dead(pe);
	return 0;
}

static enum hrtimer_restart watchdog_expired(struct hrtimer *timer)
{
	struct apmu_pe *pe = container_of(timer, struct apmu_pe, watchdog);
	unsigned int us;

	raw_spin_lock(&pe->lock);
	us = watchdog_check(pe);
	if (us)
		hrtimer_start(timer, ns_to_ktime(us * NSEC_PER_USEC), HRTIMER_MODE_REL_PINNED_HARD);
	raw_spin_unlock(&pe->lock);

	return HRTIMER_NORESTART;
}

static void watchdog_start_here(void *data)
{
	struct apmu_pe *pe = data;

	raw_spin_lock(&pe->lock);
	if (pe->state == APMU_PE_RUNNING)
		hrtimer_start(&pe->watchdog, ns_to_ktime(APMU_PE_HOOK_LIMIT_US * NSEC_PER_USEC),
			      HRTIMER_MODE_REL_PINNED_HARD);
	raw_spin_unlock(&pe->lock);
}

/* A CPU hands over its housekeeping before it goes offline, so a retry finds the new one. */
void apmu_pe_follow_housekeeping(struct apmu_pe *pe)
{
	while (apmu_pe_state(pe) == APMU_PE_RUNNING &&
	       smp_call_function_single(READ_ONCE(pe->apmu->cpu), watchdog_start_here, pe, true))
		cpu_relax();
}

/* Each user's policy is a suspect for as long as it runs. The caller serialises. */
void apmu_pe_add_suspects(struct apmu_pe *pe, int change)
{
	WRITE_ONCE(pe->suspects, pe->suspects + change);
	if (change > 0 && pe->suspects == change)
		apmu_pe_follow_housekeeping(pe);
}

int apmu_request_firmware(struct apmu *apmu, const struct firmware **file, const char *name,
			  char *why)
{
	int err = request_firmware_direct(file, name, apmu->dev);

	if (err)
		return apmu_refuse(why, err,
				   "The firmware file %s cannot be read: is it installed?",
				   name);
	return 0;
}

static int keep_runtime(struct apmu_pe *pe, const struct firmware *file, char *why)
{
	static const u32 header[] = { APMU_RT_MAGIC, APMU_RT_VERSION };
	size_t size = file->size - sizeof(header);

	if (file->size <= sizeof(header) || size % sizeof(u32) ||
	    size >= resource_size(pe->apmu->ispm_res) - sizeof(u32) ||
	    memcmp(file->data, header, sizeof(header)))
		return apmu_refuse(why, -ELIBBAD,
				   "The firmware file %s is damaged, or from another release than the driver.",
				   APMU_PE_FIRMWARE);

	memcpy(pe->runtime, file->data + sizeof(header), size);
	pe->runtime_size = size;
	return 0;
}

int apmu_pe_fetch_runtime(struct apmu_pe *pe, char *why)
{
	const struct firmware *file;
	int err;

	if (pe->runtime_size)
		return 0;

	err = apmu_request_firmware(pe->apmu, &file, APMU_PE_FIRMWARE, why);
	if (err)
		return err;

	err = keep_runtime(pe, file, why);
	release_firmware(file);
	return err;
}
MODULE_FIRMWARE(APMU_PE_FIRMWARE);

void apmu_explain_no_counters(struct apmu *apmu, const char *wanted_by, char *why)
{
	int length = scnprintf(why, APMU_TEXT_SIZE, "Too few counters are free for %s: %u are",
			       wanted_by, apmu_counters_free(apmu));

	if (apmu_counters_free(apmu) < APMU_NR_COUNTERS) {
		length += scnprintf(why + length, APMU_TEXT_SIZE - length, ", and the rest go to ");
		length += apmu_counters_owners(apmu, why + length, APMU_TEXT_SIZE - length);
	}
	scnprintf(why + length, APMU_TEXT_SIZE - length, ".");
}

int apmu_pe_reserve(struct apmu_pe *pe, char *why)
{
	struct apmu *apmu = pe->apmu;
	int err;

	if (pe->reservations++)
		return 0;

	err = apmu_counter_get(apmu, &pe->interrupt, NULL, APMU_CLAIM_IRQ, APMU_PE_OWNER) ?:
	      apmu_counter_get(apmu, &pe->doorbell, NULL, APMU_CLAIM_PRIVATE, APMU_PE_OWNER);
	if (err) {
		apmu_pe_unreserve(pe);
		apmu_explain_no_counters(apmu, "the " APMU_PE_OWNER, why);
	}
	return err;
}

void apmu_pe_unreserve(struct apmu_pe *pe)
{
	if (--pe->reservations)
		return;

	apmu_counter_put(&pe->doorbell);
	apmu_counter_put(&pe->interrupt);
}

static void write_control(struct apmu_pe *pe)
{
	for (u32 offset = 0; offset <= APMU_CONTROL(watch); offset += sizeof(u32))
		apmu_pe_set(pe, offset, 0);
	apmu_pe_set(pe, APMU_CONTROL(doorbell), pe->doorbell.index);
	apmu_pe_set(pe, APMU_CONTROL(interrupt), pe->interrupt.index);
	apmu_pe_set(pe, APMU_CONTROL(wake), BIT(pe->doorbell.index));
}

static bool start_runtime(struct apmu_pe *pe)
{
	bool started;

	apmu_pe_write_code(pe, 0, pe->runtime, pe->runtime_size);

	raw_spin_lock_irq(&pe->lock);
	write_control(pe);
	pe->evictions = 0;
	pe->strikes = 0;
	ring(pe, APMU_RT_RUN);
	boot(pe);
	started = try_pause(pe);
	if (started) {
		pe->origin = apmu_pe_get(pe, APMU_CONTROL(origin));
		WRITE_ONCE(pe->state, APMU_PE_RUNNING);
	} else {
		declare_dead(pe);
	}
	apmu_pe_resume(pe);

	return started;
}

int apmu_pe_start(struct apmu_pe *pe, char *why)
{
	int err = apmu_pe_fetch_runtime(pe, why) ?: apmu_pe_reserve(pe, why);

	if (err)
		return err;

	err = apmu_irq_request(pe->apmu, pe->interrupt.index, READ_ONCE(pe->apmu->cpu),
			       APMU_PE_OWNER, apmu_pe_interrupt, pe, why);
	if (err) {
		apmu_pe_unreserve(pe);
		return err;
	}

	if (!start_runtime(pe)) {
		apmu_pe_park(pe);
		return -ENODEV;
	}

	apmu_pe_follow_housekeeping(pe);
	return 0;
}

void apmu_pe_park(struct apmu_pe *pe)
{
	raw_spin_lock_irq(&pe->lock);
	stall(pe);
	pe->command = 0;
	if (pe->state == APMU_PE_RUNNING)
		WRITE_ONCE(pe->state, APMU_PE_PARKED);
	raw_spin_unlock_irq(&pe->lock);

	hrtimer_cancel(&pe->watchdog);
	apmu_doorbell_write(&pe->interrupt, 0);
	apmu_irq_free(pe->apmu, pe->interrupt.index);
	irq_work_sync(&pe->wake_readers);
	apmu_pe_unreserve(pe);
}

int apmu_pe_init(struct apmu_pe *pe, struct apmu *apmu, struct work_struct *trouble)
{
	char why[APMU_TEXT_SIZE];

	pe->apmu = apmu;
	pe->trouble = trouble;
	raw_spin_lock_init(&pe->lock);
	init_waitqueue_head(&pe->readers);
	init_irq_work(&pe->wake_readers, wake_readers);
	hrtimer_setup(&pe->watchdog, watchdog_expired, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_HARD);

	if (resource_size(apmu->dspm_res) <= APMU_RT_DSPM_SIZE)
		return dev_err_probe(apmu->dev, -EINVAL, "reg: the dspm is too small\n");

	/* Allocated by a later fetch, devres would free it while sysfs can still start the PE. */
	pe->runtime = devm_kmalloc(apmu->dev, resource_size(apmu->ispm_res), GFP_KERNEL);
	if (!pe->runtime)
		return -ENOMEM;

	/* This spares the first load the file system. perf needs no firmware, and loads retry. */
	apmu_pe_fetch_runtime(pe, why);

	pe->ispm = devm_ioremap_resource(apmu->dev, apmu->ispm_res);
	if (IS_ERR(pe->ispm))
		return PTR_ERR(pe->ispm);

	pe->dspm = devm_ioremap_resource(apmu->dev, apmu->dspm_res);
	return PTR_ERR_OR_ZERO(pe->dspm);
}
