// SPDX-License-Identifier: GPL-2.0-only
/*
 * One group under one budget, a regulator's period at a time. The decisions are the driver's
 * own, from stall/rules.c. What calls them is a model, and says of which file.
 */
#include "fw/regulator.h"
#include "simulator.h"

#define PIPE_PIECES	4
#define NEVER		INT64_MAX

struct task {
	struct cpu *cpu;
	enum { RUNNABLE, PAUSED, QUEUED } state;
	s64 work, call, resumes_at, ran_at, queued_at, grace;
	int pieces;
	bool in_stretch, marked, in_wait, was_rung, has_slept, was_woken, counts_later;
};

struct cpu {
	struct task *task, *caller;
	s64 overhead;		/* what the kernel spends before anything else goes on */
	s64 tick_at, ring_at, grace_end;
	int rings;
	bool bell_holds, is_rung, in_handler, muted, must_switch, has_outsider;
	enum { NO_HOLD, HOLD_WOKEN, HOLDING } hold;
	struct spin {
		bool is_on;
		s64 began, end, review_at;
		s32 first_debt;
		unsigned int refills;
	} spin;
};

static struct setting set;
static struct outcome out;
static s64 now;

static struct world {
	struct task tasks[MOST_TASKS], *queue[MOST_TASKS];
	struct cpu cpus[MOST_CPUS], *timer_cpu;
	struct apmu_queue_state queue_state;
	int nr_queued;
	unsigned int refills;
	bool is_long, timer_fired, pe_overran, overran, is_over, must_report, may_report;
	bool debt_is_counted;
	s64 timer_at, spin_failed_at, repaid_at, outsider_at, outsider_waited, stretch_at;
	s64 half_way;
	s64 pe_ahead, owed, unbooked[2];
} w;

/* account.c */
static struct apmu_standing read_account(void)
{
	return (struct apmu_standing){
		.terms = set.terms,
		.debt = max(w.pe_ahead, w.repaid_at - now) - set.terms.burst[w.is_long],
		.is_long = w.is_long,
	};
}

static void ring_again_in(struct cpu *cpu, s64 time)
{
	cpu->muted = time == NEVER;
	cpu->ring_at = cpu->muted ? NEVER : now + time;
}

static s64 grace_left(const struct cpu *cpu)
{
	return cpu->grace_end - now > APMU_LEAST_GRACE / 2 ? cpu->grace_end - now : 0;
}

/* Without the interrupt that ends it. */
static s64 half_a_sleep(void)
{
	return (set.sleep - set.ring) / 2;
}

static bool is_alone(const struct cpu *cpu)
{
	for (struct task *task = w.tasks; task < w.tasks + set.load->nr_tasks; task++)
		if (task->cpu == cpu && task != cpu->task && task->state == RUNNABLE)
			return false;
	return !cpu->has_outsider;
}

/* Round robin, and apmu_stall_switch(). */
static void schedule(struct cpu *cpu)
{
	struct task *last = cpu->task, *next = NULL;

	cpu->must_switch = false;
	for (struct task *task = w.tasks; task < w.tasks + set.load->nr_tasks; task++)
		if (task->cpu == cpu && task->state == RUNNABLE && !cpu->has_outsider &&
		    (!next || next == last || (task != last && task->ran_at < next->ran_at)))
			next = task;
	if (next == last)
		return;

	cpu->task = next;
	cpu->grace_end = 0;
	/* Going to sleep and waking up are dear. A preemption costs about as much as a ring. */
	if (last)
		cpu->overhead += last->state == RUNNABLE ? set.ring / 2 : half_a_sleep();
	if (next) {
		cpu->overhead += next->was_woken ? half_a_sleep() : set.ring / 2;
		next->was_woken = false;
		next->marked |= w.nr_queued > 0;
	}
	if (cpu->muted)
		ring_again_in(cpu, APMU_LEAST_GRACE);
}

static void set_state(struct task *task, int state)
{
	task->state = state;
	task->was_woken = state == RUNNABLE;
	task->cpu->must_switch |= !task->cpu->task || task->cpu->task == task;
}

static bool has_older_hold(s64 since)
{
	for (struct cpu *cpu = w.cpus; cpu < w.cpus + MOST_CPUS; cpu++)
		if (cpu->hold && cpu->spin.is_on && apmu_hold_is_older(cpu->spin.began, since))
			return true;
	return false;
}

/* queue.c */
static bool sleeper_is_next(void)
{
	return w.nr_queued && !has_older_hold(w.queue[0]->queued_at);
}

static void start_timer(struct cpu *cpu, s64 delay)
{
	w.timer_cpu = cpu;
	w.timer_at = now + delay;
	w.timer_fired = false;
}

static void sleep_for_budget(struct cpu *cpu, const struct apmu_standing *standing, bool shares)
{
	cpu->task->counts_later = apmu_count_sleep(standing, &w.queue_state, !shares);
	cpu->task->queued_at = now;
	w.queue[w.nr_queued++] = cpu->task;
	if (w.nr_queued == 1) {
		w.queue_state.lowest_debt = S32_MAX;
		start_timer(sleeper_is_next() ? cpu : NULL, apmu_sleep_time(standing));
	}
	cpu->task->grace = apmu_grace_after_sleep(&set.terms);
	cpu->task->has_slept = true;
	set_state(cpu->task, QUEUED);
}

static void release_in_turn(void)
{
	struct apmu_standing standing = read_account();
	struct apmu_release release;

	w.is_long = apmu_review_burst(&standing, &w.queue_state, now);
	release = apmu_plan_release(&standing, &w.queue_state, now);
	while (release.tasks-- && sleeper_is_next()) {
		set_state(w.queue[0], RUNNABLE);
		memmove(w.queue, w.queue + 1, --w.nr_queued * sizeof(*w.queue));
	}
	start_timer(sleeper_is_next() ? w.timer_cpu : NULL, release.delay);
}

/* spin.c */
#define REVIEW_PERIOD	250000

static struct apmu_standing read_account_on(const struct cpu *cpu)
{
	struct apmu_standing standing = read_account();

	standing.is_held = cpu->hold == HOLDING;
	return standing;
}

static void begin_spin(struct cpu *cpu, const struct apmu_standing *standing)
{
	s64 time = apmu_spin_time(standing);

	cpu->spin = (struct spin){
		true, now, now + time, now + min(time, REVIEW_PERIOD), standing->debt, w.refills
	};
}

static enum apmu_verdict review_spin(struct cpu *cpu, s64 unreviewed)
{
	struct spin *spin = &cpu->spin;
	struct apmu_standing standing;
	enum apmu_verdict verdict;

	if (now < spin->review_at)
		return APMU_SPIN;
	if (!cpu->hold && spin->refills != w.refills)
		return APMU_RUN;

	standing = read_account_on(cpu);
	verdict = apmu_review_spin(&standing, spin->first_debt, now - spin->began);
	if (verdict == APMU_SLEEP && now - spin->began >= unreviewed)
		return APMU_SLEEP;
	if (verdict != APMU_RUN) {
		spin->end = now + apmu_spin_time(&standing);
	} else if (cpu->hold && has_older_hold(spin->began)) {
		spin->end = now + REVIEW_PERIOD;
	} else if (now >= spin->end) {
		w.refills = spin->refills + 1;
		return APMU_RUN;
	}
	spin->review_at = min(spin->end, now + REVIEW_PERIOD);
	return APMU_SPIN;
}

/* on_return.c */
static void wait_on_return(struct cpu *cpu, struct task *task)
{
	bool alone = is_alone(cpu);
	struct apmu_standing standing = read_account();
	enum apmu_verdict verdict = APMU_RUN;

	if (task->counts_later)
		apmu_count_sleep_later(&w.queue_state, w.is_long);
	task->counts_later = false;
	if (cpu->spin.is_on && alone) {
		verdict = review_spin(cpu, 0);
		if (verdict == APMU_SLEEP && standing.debt > cpu->spin.first_debt)
			w.spin_failed_at = now;
	} else if (!task->has_slept) {
		verdict = apmu_choose_wait(&standing, &(struct apmu_arrival){
			.was_rung = task->was_rung,
			.is_alone = alone,
			.spin_has_failed = now - w.spin_failed_at < SECOND,
		});
		if (verdict == APMU_SPIN) {
			begin_spin(cpu, &standing);
			task->grace = APMU_LEAST_GRACE;
		}
	}

	cpu->spin.is_on = verdict == APMU_SPIN;
	if (verdict == APMU_SLEEP)
		sleep_for_budget(cpu, &standing, !alone);
	if (verdict != APMU_RUN)
		return;

	task->in_wait = false;
	task->marked &= !task->grace;
	cpu->grace_end = now + task->grace;
	if (task->grace || cpu->muted)
		ring_again_in(cpu, task->grace ?: APMU_LEAST_GRACE);
}

static void run_mark(struct cpu *cpu, struct task *task)
{
	task->marked = false;
	if (grace_left(cpu))
		return;

	task->in_wait = true;
	task->has_slept = false;
	task->grace = 0;
	task->was_rung = cpu->caller == task;
	cpu->caller = NULL;
	if (task->was_rung)
		ring_again_in(cpu, NEVER);
}

/* hold.c */
static void hold(struct cpu *cpu)
{
	struct apmu_standing standing = read_account_on(cpu);

	if (cpu->spin.is_on) {
		enum apmu_verdict verdict = cpu->has_outsider ? APMU_SLEEP :
					    review_spin(cpu, APMU_LONGEST_FUTILE_WAIT);

		if (verdict == APMU_SPIN)
			return;
		out.longest_hold = max(out.longest_hold, now - cpu->spin.began);
		cpu->rings = cpu->has_outsider ? 1 : 0;
	} else if (!cpu->has_outsider && apmu_spin_time(&standing)) {
		begin_spin(cpu, &standing);
		return;
	}

	cpu->spin.is_on = false;
	cpu->hold = NO_HOLD;
	if (!w.timer_cpu && sleeper_is_next())
		start_timer(cpu, apmu_sleep_time_after_hold(&standing));
	cpu->overhead += half_a_sleep();
}

/* ring.c */
static void answer_doorbell(struct cpu *cpu, struct task *task)
{
	struct apmu_standing standing = read_account();
	int holds = 0;

	if (!task || task->in_wait || cpu->hold == HOLDING) {
		ring_again_in(cpu, NEVER);
		return;
	}
	if (grace_left(cpu)) {
		ring_again_in(cpu, grace_left(cpu));
		return;
	}
	if (!cpu->bell_holds && !task->work)
		return;

	task->marked = true;
	cpu->rings = cpu->caller == task ? min(cpu->rings + 1, APMU_MOST_RINGS) : 1;
	cpu->caller = task;
	if (!task->work && !cpu->hold && apmu_debt_is_slight(&standing))
		cpu->rings = 1;
	ring_again_in(cpu, task->work ? APMU_MOST_GRACE : apmu_deferral(&set.terms, cpu->rings));
	for (int i = 0; i < MOST_CPUS; i++)
		holds += w.cpus[i].hold != NO_HOLD;
	if (task->work || cpu->rings == 1 || cpu->hold || !apmu_should_hold(&standing, holds))
		return;

	if (cpu->has_outsider)
		cpu->must_switch = true;
	else
		cpu->hold = HOLD_WOKEN;
}

static s64 spend(s64 *left)
{
	s64 tokens = min(*left, STEP / TOKEN_TIME);

	*left -= tokens;
	return tokens;
}

/* The task is at the end of a call. Returns false if a pipe keeps it there. */
static bool pass_piece(struct task *task)
{
	bool is_first = task == w.tasks, is_last = task == w.tasks + set.load->nr_tasks - 1;

	if ((!is_first && !task->pieces) || (!is_last && task[1].pieces == PIPE_PIECES))
		return false;

	if (!is_first && task->pieces-- == PIPE_PIECES)
		task[-1].resumes_at = now;
	if (!is_last && !task[1].pieces++)
		task[1].resumes_at = now;
	return true;
}

static s64 run_task(struct task *task)
{
	const struct load *load = set.load;

	out.longest_wait = max(out.longest_wait, now - task->ran_at);
	task->ran_at = now;
	if (task->work || task->call)
		return spend(task->work ? &task->work : &task->call);

	task->in_stretch = false;
	if ((load->is_pipeline && !pass_piece(task)) ||
	    (load->has_brief_tasks && task >= w.tasks + load->nr_cpus && now >= w.half_way)) {
		task->resumes_at = NEVER;
		set_state(task, PAUSED);
		return 0;
	}
	if (load->has_stretch && task == w.tasks && now >= w.stretch_at) {
		w.stretch_at = NEVER;
		task->call = set.stretch;
		task->in_stretch = true;
		return 0;
	}

	task->work = between(load->work / 2, load->work);
	if (!load->has_one_caller || task == w.tasks)
		task->call = between(load->call / 2, load->call);
	if (load->pause) {
		task->resumes_at = now + between(0, load->pause);
		set_state(task, PAUSED);
	}
	return 0;
}

static void raise_interrupts(struct cpu *cpu)
{
	bool has_timer = w.timer_cpu == cpu && now >= w.timer_at && !w.timer_fired;
	bool holds = w.pe_ahead > set.terms.burst[w.is_long] && cpu->task && cpu->hold != HOLDING;

	if (holds && (!cpu->bell_holds || now >= cpu->ring_at)) {
		cpu->is_rung = true;
		cpu->ring_at = NEVER;
	}
	cpu->bell_holds = holds;

	/* An idle CPU has no tick, or one that is not charged to the group. */
	if (now >= cpu->tick_at) {
		cpu->tick_at += set.terms.tick_period;
		cpu->overhead += cpu->task ? set.tick : 0;
		/* As in Linux, a tick ends a turn only if another task wants the CPU by then. */
		cpu->must_switch |= !is_alone(cpu);
		w.timer_fired |= has_timer;
	} else if (has_timer && !set.terms.timer_resolution) {
		cpu->overhead += set.ring;
		w.timer_fired = true;
	}
}

/* Returns the traffic of one step. */
static s64 run_cpu(struct cpu *cpu)
{
	struct task *task = cpu->task;

	if (cpu->overhead)
		return spend(&cpu->overhead);

	if (w.timer_fired && w.timer_cpu == cpu) {
		release_in_turn();
	} else if (cpu->in_handler) {
		cpu->in_handler = false;
		cpu->is_rung = false;
		answer_doorbell(cpu, task);
	} else if (cpu->is_rung) {
		cpu->in_handler = true;
		cpu->overhead = set.ring;
	} else if (task && task->in_stretch) {
		return run_task(task);
	} else if (cpu->hold == HOLD_WOKEN) {
		cpu->hold = HOLDING;
		cpu->overhead = half_a_sleep();
	} else if (cpu->hold) {
		hold(cpu);
	} else if (cpu->must_switch && !cpu->spin.is_on) {
		schedule(cpu);
	} else if (task && task->in_wait) {
		wait_on_return(cpu, task);
	} else if (task && task->marked && task->work) {
		run_mark(cpu, task);
	} else if (task) {
		return run_task(task);
	}
	return 0;
}

static void wake_tasks(void)
{
	for (struct task *task = w.tasks; task < w.tasks + set.load->nr_tasks; task++) {
		if (task->state == PAUSED && now >= task->resumes_at) {
			task->ran_at = now;
			set_state(task, RUNNABLE);
		}
	}

	if (set.load->has_outsider && now >= w.outsider_at) {
		w.cpus->has_outsider ^= 1;
		w.cpus->must_switch = true;
		w.outsider_at = now + between(MS / 2, MS) * (w.cpus->has_outsider ? 1 : 100);
		w.outsider_waited = 0;
	}
	if (w.cpus->has_outsider && w.cpus->spin.is_on && !w.cpus->overhead)
		w.outsider_waited += STEP;
	out.outsider_wait = max(out.outsider_wait, w.outsider_waited);
}

/* The regulator, and the exact count beside it. */
static void count(s64 spent, s64 allowance)
{
	s64 burst = set.terms.burst[w.is_long], ahead = out.last_ahead + spent - STEP;
	s64 ceiling = APMU_REGULATOR_CEILING / APMU_REGULATOR_SCALE;

	w.pe_ahead = clamp_t(s64, w.pe_ahead + spent - STEP, 0, ceiling);
	w.pe_overran |= now % SWEEP < STEP && w.pe_ahead > burst + allowance;

	out.unused += max(-ahead, 0);
	out.last_ahead = max(ahead, 0);
	out.most_ahead = max(out.most_ahead, ahead);
	out.longest_burst = max(out.longest_burst, burst);

	w.debt_is_counted &= ahead > burst + allowance / 2;
	/* Whatever the allowance, 2% of 200 ms is no overrun, and 10% or half a burst is one. */
	w.may_report |= ahead > burst + max(allowance, 4 * MS) / (w.overran ? 2 : 1);
	allowance = min(allowance, max(20 * MS, burst / 2));
	/* An overrun must be known once it has lasted from a sweep on. */
	w.is_over = ahead > burst + allowance && (w.is_over || now % SWEEP < STEP);
	/* Once the ceiling has forgiven something, only the samples can know the whole debt. */
	w.must_report |= w.is_over && now % SWEEP < STEP && ahead == w.pe_ahead;
}

/* budget/state.c, and apmu_account_set_owed() */
static void sample(void)
{
	bool overran_before = w.overran;

	w.owed = apmu_owed_after(w.owed, w.unbooked[false], w.unbooked[true], set.sample_period);
	w.overran = w.pe_overran ||
		    apmu_is_overrun(&set.terms, w.owed - set.terms.burst[w.is_long], w.overran);
	w.owed = max(w.owed, w.pe_ahead);
	w.repaid_at = now + min(w.owed, 1 << 30);
	if (w.is_long && !w.nr_queued) {
		struct apmu_standing standing = read_account();

		w.is_long = apmu_review_burst(&standing, &w.queue_state, now);
	}

	out.missed_overruns += (w.must_report || w.is_over) && !w.overran;
	out.false_overruns += w.overran && !w.may_report;
	if (w.overran && !overran_before) {
		out.repeated_overruns += w.debt_is_counted;
		w.debt_is_counted = true;
	}
	w.pe_overran = false;
	w.must_report = false;
	w.may_report = false;
	memset(w.unbooked, 0, sizeof(w.unbooked));
}

struct outcome simulate(const struct setting *setting)
{
	/* The rules see 32 bits of the time, which are to wrap during the run. */
	s64 start = (1LL << 32) - between(0, setting->duration), sample_at;
	s64 allowance = apmu_allowance(&setting->terms);

	set = *setting;
	out = (struct outcome){};
	w = (struct world){
		.stretch_at = start + between(0, SECOND / 2), .half_way = start + set.duration / 2,
	};
	for (int i = 0; i < MOST_CPUS; i++)
		w.cpus[i].tick_at = start + between(0, set.terms.tick_period);
	for (int i = 0; i < set.load->nr_tasks; i++)
		w.tasks[i] = (struct task){ &w.cpus[i % set.load->nr_cpus], .state = PAUSED };

	for (now = start, sample_at = now + set.sample_period; now < start + set.duration;
	     now += STEP) {
		s64 spent[2] = { [true] = STEP * set.load->system_percent / 100 };

		wake_tasks();
		for (struct cpu *cpu = w.cpus; cpu < w.cpus + set.load->nr_cpus; cpu++) {
			bool is_system = !cpu->task || cpu->spin.is_on || cpu->hold == HOLDING;
			s64 cost;

			raise_interrupts(cpu);
			cost = run_cpu(cpu) * set.token;
			spent[is_system] += cost;
			out.stretch += cpu->task && cpu->task->in_stretch ? cost : 0;
		}
		w.unbooked[false] += spent[false];
		w.unbooked[true] += spent[true];
		count(spent[false] + spent[true], allowance);
		if (now >= sample_at) {
			sample_at += set.sample_period;
			sample();
		}
	}

	for (struct task *task = w.tasks; task < w.tasks + set.load->nr_tasks; task++)
		if (task->state != PAUSED)
			out.longest_wait = max(out.longest_wait, now - task->ran_at);
	out.last_burst = set.terms.burst[w.is_long];
	return out;
}
