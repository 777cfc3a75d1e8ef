/*
 * he-soc: the tags of the harts' L1 caches, and their coherence
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/host-utils.h"
#include "l1.h"

#define NO_LINE UINT32_MAX
#define ANY_HOLDS 0x00ff
#define ANY_DIRTY 0xff00

/* Only the ID of an L1D fill is known. A driver must work with either. */
#define ID_DATA_FILL 0
#define ID_OTHER 1

/* A flush takes 300 cycles when clean, and 2000 with 32 dirty lines. */
#define FLUSH_CYCLES 300
/* Of those, the L1D takes no snoop for this many. */
#define FLUSH_CYCLES_WITHOUT_SNOOPS 256
#define FLUSH_CYCLES_BESIDE_A_WRITE_BACK 21

static uint32_t *choose_victim(L1 *s, uint32_t *set, unsigned ways)
{
    for (unsigned way = 0; way < ways; way++) {
        if (set[way] == NO_LINE) {
            return &set[way];
        }
    }
    s->random ^= s->random << 13;
    s->random ^= s->random >> 17;
    s->random ^= s->random << 5;
    return &set[s->random % ways];
}

static unsigned start_transfer(L1 *s, TransferKind kind, unsigned id,
                               uint32_t line, uint64_t cycle)
{
    Transfer transfer = {
        .kind = kind,
        .source = s->hart,
        .port = PORT_CORE_SPU(s->hart),
        .size = L1_LINE_SIZE,
        .id = id,
        .offset = line * L1_LINE_SIZE,
        .held_up = kind == TRANSFER_WRITE_BACK ? 0 : s->held_up,
    };

    return interconnect_transfer(s->interconnect, &transfer, cycle);
}

static uint64_t stall(L1 *s, uint64_t cycle, unsigned latency)
{
    lockstep_stall(s->time, latency);
    return cycle + latency;
}

/*
 * A miss snoops every L1D, and one that is being flushed does not answer (S16).
 * Nobody knows when a flush will end, so look again after each of its steps. A
 * step is overdue only while the host is stopping the harts one by one.
 */
static uint64_t wait_for_flushes(L1 *s, uint64_t cycle)
{
    L1Directory *directory = s->directory;

    for (unsigned left = directory->flushing; left; left &= left - 1) {
        const L1 *other = directory->caches[ctz32(left)];

        while (directory->flushing & other->holds &&
               other->time->due >= cycle) {
            cycle = stall(s, cycle, other->time->due + 1 - cycle);
            lockstep_wait(s->time, cycle);
        }
    }
    return cycle;
}

/* A miss waits before the caches are looked at, as they change meanwhile. */
static uint64_t admit(L1 *s, bool write, uint64_t cycle)
{
    uint64_t paid = bucket_admit(s->bucket, s->time, write, cycle);

    lockstep_wait(s->time, paid);
    cycle = wait_for_flushes(s, paid);
    s->held_up = cycle - paid;
    return cycle;
}

static void invalidate(L1Directory *directory, uint32_t line, unsigned harts)
{
    for (unsigned left = harts; left; left &= left - 1) {
        L1 *s = directory->caches[ctz32(left)];
        uint32_t *set = s->data_lines[line % L1D_SETS];

        for (unsigned way = 0; way < L1D_WAYS; way++) {
            if (set[way] == line) {
                set[way] = NO_LINE;
            }
        }
        directory->data[line] &= ~s->holds_dirty;
    }
}

/* Empties @way. Returns the cycle at which any write-back has ended. */
static uint64_t evict(L1 *s, uint32_t *way, uint64_t cycle)
{
    uint32_t victim = *way;
    bool dirty;

    if (victim == NO_LINE) {
        return cycle;
    }

    *way = NO_LINE;
    dirty = s->directory->data[victim] & L1_DIRTY(s->hart);
    s->directory->data[victim] &= ~s->holds_dirty;
    if (dirty) {
        cycle = bucket_admit(s->bucket, s->time, true, cycle);
        cycle = stall(s, cycle, start_transfer(s, TRANSFER_WRITE_BACK, ID_OTHER,
                                               victim, cycle));
        lockstep_wait(s->time, cycle);
    }
    return cycle;
}

/* Frees a way for @line. Returns the cycle at which its fill can start. */
static uint64_t make_room(L1 *s, uint32_t line, uint64_t cycle, uint32_t **way)
{
    evu_signal(s->evu, BIT(EVU_L1D_MISS), cycle);
    *way = choose_victim(s, s->data_lines[line % L1D_SETS], L1D_WAYS);
    return evict(s, *way, cycle);
}

static void read_line(L1 *s, uint32_t line, uint64_t cycle)
{
    TransferKind kind = s->directory->data[line] ? TRANSFER_SNOOP :
                                                   TRANSFER_FILL;

    stall(s, cycle, start_transfer(s, kind, ID_DATA_FILL, line, cycle));
}

void l1_load_miss(L1 *s, uint32_t offset, uint64_t cycle)
{
    uint32_t line = offset / L1_LINE_SIZE, *way;

    read_line(s, line, make_room(s, line, admit(s, false, cycle), &way));
    *way = line;
    s->directory->data[line] |= s->holds;
}

void l1_store_miss(L1 *s, uint32_t offset, uint64_t cycle)
{
    uint32_t line = offset / L1_LINE_SIZE, *way;
    uint16_t *state = &s->directory->data[line];

    if (*state == s->holds) {
        *state = s->holds_dirty;
        return;
    }

    /* While we wait, another hart may take our copy away. */
    cycle = admit(s, false, cycle);
    if (!(*state & s->holds)) {
        cycle = make_room(s, line, cycle, &way);
        *way = line;
    }
    read_line(s, line, cycle);
    invalidate(s->directory, line, *state & ANY_HOLDS & ~s->holds);
    *state = s->holds_dirty;
}

/* Atomics are done beyond the L1 caches, which must first give up the line. */
void l1_atomic(L1 *s, TransferKind kind, uint32_t offset, unsigned size,
               uint64_t cycle)
{
    uint32_t line = offset / L1_LINE_SIZE;
    Transfer transfer = {
        .kind = kind,
        .source = s->hart,
        .port = PORT_CORE_SPU(s->hart),
        .size = size,
        .id = ID_OTHER,
        .offset = offset,
    };
    uint16_t state;

    cycle = admit(s, kind == TRANSFER_ATOMIC, cycle);
    transfer.held_up = s->held_up;
    state = s->directory->data[line];
    invalidate(s->directory, line, state & ANY_HOLDS);
    if (state & ANY_DIRTY) {
        L1 *owner = s->directory->caches[ctz32(state >> HE_SOC_MAX_HARTS)];

        cycle = stall(s, cycle, start_transfer(owner, TRANSFER_WRITE_BACK,
                                               ID_OTHER, line, cycle));
        lockstep_wait(s->time, cycle);
    }
    stall(s, cycle, interconnect_transfer(s->interconnect, &transfer, cycle));
}

void l1_flush_data(L1 *s, uint64_t cycle)
{
    cycle = stall(s, cycle, FLUSH_CYCLES - FLUSH_CYCLES_WITHOUT_SNOOPS);
    lockstep_wait(s->time, cycle);
    s->directory->flushing |= s->holds;
    cycle = stall(s, cycle, FLUSH_CYCLES_WITHOUT_SNOOPS);
    lockstep_wait(s->time, cycle);
    for (unsigned set = 0; set < L1D_SETS; set++) {
        for (unsigned way = 0; way < L1D_WAYS; way++) {
            uint64_t end = evict(s, &s->data_lines[set][way], cycle);

            if (end != cycle) {
                cycle = stall(s, end, FLUSH_CYCLES_BESIDE_A_WRITE_BACK);
                lockstep_wait(s->time, cycle);
            }
        }
    }
    s->directory->flushing &= ~s->holds;
}

static void drop_code(L1 *s, uint32_t *way)
{
    if (*way != NO_LINE) {
        s->directory->code[*way] &= ~s->holds;
        *way = NO_LINE;
    }
}

void l1_fetch(L1 *s, uint32_t line, unsigned count, uint64_t cycle)
{
    for (; count--; line++) {
        uint32_t *way;

        if (s->directory->code[line] & s->holds) {
            continue;
        }
        evu_signal(s->evu, BIT(EVU_L1I_MISS), cycle);
        cycle = admit(s, false, cycle);
        way = choose_victim(s, s->code_lines[line % L1I_SETS], L1I_WAYS);
        drop_code(s, way);
        *way = line;
        s->directory->code[line] |= s->holds;
        cycle = stall(s, cycle, start_transfer(s, TRANSFER_FILL, ID_OTHER, line,
                                               cycle));
    }
}

void l1_flush_code(L1 *s)
{
    for (unsigned set = 0; set < L1I_SETS; set++) {
        for (unsigned way = 0; way < L1I_WAYS; way++) {
            drop_code(s, &s->code_lines[set][way]);
        }
    }
}

unsigned l1_access_of_master(L1Directory *directory, const Transfer *transfer,
                             uint64_t cycle)
{
    Interconnect *interconnect = directory->caches[0]->interconnect;
    uint32_t line = transfer->offset / L1_LINE_SIZE;
    uint16_t state = directory->data[line];
    Transfer snoop = *transfer;

    if (transfer->kind == TRANSFER_MASTER_WRITE) {
        invalidate(directory, line, state & ANY_HOLDS);
    } else if (state) {
        snoop.kind = TRANSFER_SNOOP;
        transfer = &snoop;
    }
    return interconnect_transfer(interconnect, transfer, cycle);
}

void l1_directory_init(L1Directory *directory)
{
    directory->code = g_new0(uint8_t, HE_SOC_DRAM_SIZE / L1_LINE_SIZE);
    directory->data = g_new0(uint16_t, HE_SOC_DRAM_SIZE / L1_LINE_SIZE);
}

void l1_init(L1 *s, unsigned hart, L1Directory *directory)
{
    s->hart = hart;
    s->holds = L1_HOLDS(hart);
    s->holds_dirty = L1_HOLDS(hart) | L1_DIRTY(hart);
    s->random = 1 + hart;
    s->directory = directory;
    memset(s->code_lines, 0xff, sizeof(s->code_lines));
    memset(s->data_lines, 0xff, sizeof(s->data_lines));
    directory->caches[hart] = s;
}
