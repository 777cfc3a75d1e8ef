/*
 * he-soc APMU tests: a freshly reset APMU of each revision
 *
 * The addresses and bits are written out here, not shared with the model.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef APMU_FIXTURE_H
#define APMU_FIXTURE_H

#include "../libqtest-single.h"

#define TIMER       0x10405000
#define PERIOD      0x10405008
#define STATUS      0x10406000
#define BOOT        0x10406004
#define SPARE       0x10406008
#define COUNT(n)    (0x10407000 + (n) * 0x1000)
#define SEL(n)      (COUNT(n) + 0x4)
#define INFO(n)     (COUNT(n) + 0x8)
#define BUDGET(n)   (COUNT(n) + 0xc)
#define ISPM        0x10427000
#define DSPM_SIZE   0x20000
#define WINDOW      0x10606000
/* In the DSPM of either revision */
#define DATA        0x10430000

#define PENDING     0x80000000
#define OVERFLOW    0x40000000
#define IRQ_ENABLE  0x01000000
#define SEL_EVENT_1 0x1f

typedef struct Revision {
    const char *name;
    uint32_t dspm;
    uint32_t fetch_skew;    /* E8 */
    bool bus_errata;        /* E12 and E13 */
} Revision;

/* That of the running test */
extern const Revision *revision;

#define assert_word(address, value) g_assert_cmphex(readl(address), ==, value)

/* Adds a test for revisions a and b. It fails on an unexpected guest error. */
void apmu_test_add_data(const char *name, GTestDataFunc test, const void *data);
void apmu_test_add(const char *name, GTestFunc test);
/* The same for revision c alone. */
void apmu_test_add_for_c(const char *name, GTestDataFunc run, const void *data);
int apmu_tests_run(void);

void reset_apmu(void);
void run_cycles(uint32_t cycles);
/* Presents a packet in the current cycle. */
void present(unsigned port, unsigned event, unsigned source, uint32_t info);
/* There has been exactly one guest error since the last, and it has @text. */
void expect_guest_error(const char *text);

#endif
