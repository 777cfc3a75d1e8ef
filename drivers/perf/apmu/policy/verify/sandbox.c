// SPDX-License-Identifier: GPL-2.0-only
/*
 * The verifier. It follows every path from every hook, and confirms that the
 * checks of <apmu/sandbox.h> are where they must be. It trusts neither the
 * compiler nor the build rule. In code that it accepts, no hook can:
 *
 * - load or store outside the policy's region, its guard and its slots;
 * - write a counter that s7 forbids;
 * - change s7 to s10;
 * - run anything but its own instructions and the runtime's emit service;
 * - return anywhere but to its caller;
 * - run for more than APMU_SANDBOX_UNTIMED cycles past its deadline.
 *
 * It keeps one fact about each register and slot. Where paths meet, facts that
 * differ are forgotten and the code after is followed again. A function is
 * followed once for each chain of calls that leads to it.
 */
#include "internal.h"

/*
 * A fact from -FARTHEST to FARTHEST says that the value is that many bytes above
 * some address from s8 to s9. RETURN_TO + n is the return address of node n.
 */
#define FARTHEST	4096
#define UNKNOWN		(FARTHEST + 1)
#define OWN_COUNTER	(FARTHEST + 2)
#define RETURN_TO	(FARTHEST + 3)

#define MAX_NODES	4096
#define MAX_STEPS	200000
#define NR_BUCKETS	64

/* At least what the PE takes, the wait for its next instruction included. */
#define CYCLES_PLAIN	5
#define CYCLES_JUMP	8
#define CYCLES_DIVIDE	40
#define CYCLES_EMIT	150
#define CYCLES_TIME_CHECK (2 * CYCLES_PLAIN + CYCLES_JUMP)

/* ra, t0 to t6 and a0 to a7. */
#define CHANGED_BY_EMIT	0xf003fce2

/* The checks' instructions, without their register R and their displacement. */
#define RS1(reg)	((reg) << 15)
#define RS2(reg)	((reg) << 20)
#define BRANCH_BITS	0x01fff07f
#define BLT		0x4063
#define BGE		0x5063
#define BLTU		0x6063
#define BGEU		0x7063
#define SHIFT_COUNTERS	(0x1033 | APMU_X_SCRATCH << 7 | RS1(APMU_X_COUNTERS))
#define READ_MCYCLE	(0xb0002073 | APMU_X_SCRATCH << 7)
#define ADD_DEADLINE	(0x9002 | APMU_X_SCRATCH << 7 | APMU_X_DEADLINE << 2)
/* The opcode and width of lw and sw, which differ in one other bit. */
#define WORD_ACCESS	0x2003
#define WORD_ACCESS_BITS 0x705f

/**
 * struct facts - what is certain at one point of the code
 * @about: x0 to x31, then the slots
 * @untimed: the most cycles since the hook was called or the clock was last checked
 */
struct facts {
	s16 about[APMU_NR_REGISTERS + APMU_SANDBOX_SLOTS];
	u16 untimed;
};

/**
 * struct node - a place that code jumps or returns to, within one chain of calls
 * @caller: where its function returns to; NULL for the runtime itself
 * @offset: in the code
 * @address: the fact which says that a value leads back here
 * @reached: @facts are valid
 * @queued: it is to be followed again
 * @facts: what all paths to it have in common
 * @next_queued: the queue
 * @next_in_bucket: the hash table
 */
struct node {
	struct node *caller;
	u32 offset;
	s16 address;
	bool reached;
	bool queued;
	struct facts facts;
	struct node *next_queued;
	struct node *next_in_bucket;
};

struct verifier {
	const struct apmu_image *image;
	char *why;
	struct node runtime;
	struct node *buckets[NR_BUCKETS];
	struct node *queue, **queue_end;
	unsigned int nr_nodes, nr_steps;
};

static int refuse_as_complex(struct verifier *v)
{
	return apmu_refuse(v->why, -ENOEXEC,
			   "The code has too many paths and chains of calls to be verified.");
}

static int find_node(struct verifier *v, struct node *caller, u32 offset, struct node **found)
{
	struct node **bucket = &v->buckets[offset / 2 % NR_BUCKETS], *node = *bucket;

	for (; node && (node->caller != caller || node->offset != offset); v->nr_steps++)
		node = node->next_in_bucket;
	if (!node) {
		if (++v->nr_nodes > MAX_NODES)
			return refuse_as_complex(v);
		node = kzalloc(sizeof(*node), GFP_KERNEL);
		if (!node)
			return -ENOMEM;
		node->caller = caller;
		node->offset = offset;
		node->address = RETURN_TO + v->nr_nodes;
		node->next_in_bucket = *bucket;
		*bucket = node;
	}
	*found = node;
	return 0;
}

/* Leave @node with what it and @facts have in common, and queue it if that is less. */
static void merge(struct verifier *v, struct node *node, const struct facts *facts)
{
	bool changed = !node->reached || facts->untimed > node->facts.untimed;

	if (!node->reached)
		node->facts = *facts;
	node->reached = true;
	node->facts.untimed = max(node->facts.untimed, facts->untimed);
	for (size_t i = 0; i < ARRAY_SIZE(facts->about); i++) {
		if (node->facts.about[i] != facts->about[i] && node->facts.about[i] != UNKNOWN) {
			node->facts.about[i] = UNKNOWN;
			changed = true;
		}
	}

	if (changed && !node->queued) {
		node->queued = true;
		node->next_queued = NULL;
		*v->queue_end = node;
		v->queue_end = &node->next_queued;
	}
}

static int go_to(struct verifier *v, struct node *caller, u32 offset, const struct facts *facts)
{
	struct node *node;
	int err;

	if (APMU_IS_FAULT_INSN(*(const u16 *)(v->image->code + offset)))
		return 0;

	err = find_node(v, caller, offset, &node);
	if (!err)
		merge(v, node, facts);
	return err;
}

static int enter(struct verifier *v, struct node *caller, u32 offset, const struct apmu_insn *insn,
		 struct facts *facts)
{
	struct node *back;
	int err;

	for (const struct node *outer = caller; outer; outer = outer->caller, v->nr_steps++)
		if (outer->offset == offset + insn->size)
			return apmu_refuse_insn(v->image, offset,
						"is a recursive call: use a loop", v->why);

	err = find_node(v, caller, offset + insn->size, &back);
	if (err)
		return err;

	facts->about[APMU_X_RA] = back->address;
	return go_to(v, back, offset + insn->immediate, facts);
}

/* The fact about the slot that a load or store names, or NULL if it names none. */
static s16 *slot_of(const struct apmu_insn *insn, struct facts *facts)
{
	if (insn->size != 4 || (insn->word & WORD_ACCESS_BITS) != WORD_ACCESS ||
	    insn->rs1 != APMU_X_START || insn->immediate % 4 ||
	    insn->immediate >= 0 || insn->immediate < -4 * APMU_SANDBOX_SLOTS)
		return NULL;
	return &facts->about[APMU_NR_REGISTERS - 1 - insn->immediate / 4];
}

static s16 add(s16 fact, s32 bytes)
{
	return fact <= FARTHEST && abs(fact + bytes) <= FARTHEST ? fact + bytes : UNKNOWN;
}

/* Bring @facts past @insn. Returns the rule that it breaks, or NULL. */
static const char *execute(const struct apmu_insn *insn, struct facts *facts)
{
	s16 sum = add(facts->about[insn->rs1], insn->immediate), result = UNKNOWN, *slot;
	unsigned int cycles = CYCLES_PLAIN;

	switch (insn->kind) {
	case APMU_INSN_ADD:
		result = insn->immediate ? sum : facts->about[insn->rs1];
		break;
	case APMU_INSN_LOAD:
	case APMU_INSN_STORE:
		slot = slot_of(insn, facts);
		if (slot && insn->kind == APMU_INSN_LOAD)
			result = *slot;
		else if (slot)
			*slot = facts->about[insn->rs2];
		else if (sum < 0 || sum > APMU_SANDBOX_GUARD - 4)
			return "uses an address that has not been checked";
		break;
	case APMU_INSN_WRITE_COUNTER:
		if (facts->about[insn->rs1] != OWN_COUNTER || insn->immediate)
			return "writes a counter that has not been checked";
		break;
	case APMU_INSN_EMIT:
		for (unsigned int i = 0; i < APMU_NR_REGISTERS; i++)
			if (CHANGED_BY_EMIT & BIT(i))
				facts->about[i] = UNKNOWN;
		cycles = CYCLES_EMIT;
		break;
	case APMU_INSN_DIVIDE:
		cycles = CYCLES_DIVIDE;
		break;
	case APMU_INSN_BRANCH:
	case APMU_INSN_JUMP:
	case APMU_INSN_RETURN:
		cycles = CYCLES_JUMP;
		break;
	}

	if (insn->rd >= APMU_X_COUNTERS && insn->rd <= APMU_X_DEADLINE)
		return "changes one of s7 to s10, which belong to the sandbox";
	if (insn->rd)
		facts->about[insn->rd] = result;

	facts->untimed += cycles;
	if (facts->untimed > APMU_SANDBOX_UNTIMED)
		return "is in a loop or long path that does not check the time";
	return NULL;
}

/* If @branch ends a check, note what not taking it proves. @before are the two words before it. */
static void pass_check(const struct apmu_insn *branch, const u32 before[2], struct facts *facts)
{
	u32 test = branch->word & BRANCH_BITS, counter = before[0] >> 20 & 31;

	if (test == (BGEU | RS1(branch->rs1) | RS2(APMU_X_END)) &&
	    (before[0] & BRANCH_BITS) == (BLTU | RS1(branch->rs1) | RS2(APMU_X_START)))
		facts->about[branch->rs1] = 0;

	if (test == (BLT | RS1(APMU_X_SCRATCH)) && before[0] == (SHIFT_COUNTERS | RS2(counter)) &&
	    counter != APMU_X_SCRATCH)
		facts->about[counter] = OWN_COUNTER;

	if (test == (BGE | RS1(APMU_X_SCRATCH)) && before[0] == ADD_DEADLINE &&
	    before[1] == READ_MCYCLE)
		facts->untimed = CYCLES_TIME_CHECK;
}

/* Follow the code from @node until it cannot go straight on. */
static int follow_path(struct verifier *v, const struct node *node)
{
	struct facts facts = node->facts;
	u32 before[2] = {};
	struct apmu_insn insn;
	const char *broken;
	int err;

	for (u32 offset = node->offset; offset < v->image->header->code.size; offset += insn.size) {
		if (++v->nr_steps > MAX_STEPS)
			return refuse_as_complex(v);

		insn = apmu_decode(v->image, offset);
		broken = execute(&insn, &facts);
		if (broken)
			return apmu_refuse_insn(v->image, offset, broken, v->why);

		switch (insn.kind) {
		case APMU_INSN_FAULT:
			return 0;
		case APMU_INSN_RETURN:
			if (facts.about[APMU_X_RA] != node->caller->address)
				return apmu_refuse_insn(v->image, offset,
							"returns to an address that may not be its caller's",
							v->why);
			if (node->caller != &v->runtime)
				merge(v, node->caller, &facts);
			return 0;
		case APMU_INSN_JUMP:
			if (insn.rd == APMU_X_RA)
				return enter(v, node->caller, offset, &insn, &facts);
			return go_to(v, node->caller, offset + insn.immediate, &facts);
		case APMU_INSN_BRANCH:
			err = go_to(v, node->caller, offset + insn.immediate, &facts);
			if (err)
				return err;
			pass_check(&insn, before, &facts);
			break;
		}
		before[1] = before[0];
		before[0] = insn.word;
	}
	return apmu_refuse(v->why, -ENOEXEC, "The code runs on past its end.");
}

static int follow_hooks(struct verifier *v)
{
	const struct apmu_image_header *header = v->image->header;
	struct facts facts = {};
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(facts.about); i++)
		facts.about[i] = UNKNOWN;
	facts.about[APMU_X_RA] = v->runtime.address;
	facts.about[APMU_X_SP] = APMU_SANDBOX_STACK;
	facts.about[APMU_X_TP] = 0;
	facts.about[APMU_X_A0] = 0;

	for (unsigned int hook = 0; !err && hook < APMU_NR_HOOKS; hook++)
		if (header->hooks[hook])
			err = go_to(v, &v->runtime, header->hooks[hook] - header->code.offset,
				    &facts);

	while (!err && v->queue) {
		struct node *node = v->queue;

		v->queue = node->next_queued;
		if (!v->queue)
			v->queue_end = &v->queue;
		node->queued = false;
		err = follow_path(v, node);
		cond_resched();
	}
	return err;
}

int apmu_verify_sandbox(const struct apmu_image *image, char *why)
{
	struct verifier *v = kzalloc(sizeof(*v), GFP_KERNEL);
	int err;

	if (!v)
		return -ENOMEM;

	v->image = image;
	v->why = why;
	v->runtime.address = RETURN_TO;
	v->queue_end = &v->queue;
	err = follow_hooks(v);

	for (size_t i = 0; i < NR_BUCKETS; i++) {
		while (v->buckets[i]) {
			struct node *node = v->buckets[i];

			v->buckets[i] = node->next_in_bucket;
			kfree(node);
		}
	}
	kfree(v);
	return err;
}
