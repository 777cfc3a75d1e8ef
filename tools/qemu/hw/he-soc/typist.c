/*
 * he-soc: console input that follows the guest's time, not the host's
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "chardev/char.h"
#include "typist.h"

#define LETTERS 26

static void type_letter(void *opaque)
{
    Typist *s = opaque;

    if (qemu_chr_be_can_write(s->console)) {
        uint8_t letter = 'a' + s->typed++ % LETTERS;

        qemu_chr_be_write(s->console, &letter, 1);
    }
    lockstep_set_alarm(&s->alarm, lockstep_now() + s->period);
}

void typist_init(Typist *s, Chardev *console, uint32_t letters_per_second)
{
    s->console = console;
    s->period = lockstep_hz() / letters_per_second;
    lockstep_add_alarm(&s->alarm, type_letter, s);
    lockstep_set_alarm(&s->alarm, s->period);
}
