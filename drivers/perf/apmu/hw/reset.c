// SPDX-License-Identifier: GPL-2.0-only
/* Bringing the APMU to a known state. No register resets it. */
#include <linux/delay.h>
#include <linux/math.h>

#include "hw.h"

/* This is long enough for the PE to finish any instruction, a divide included. */
#define APMU_PE_PARK_CYCLES	1000

/* Disabling the interrupt freezes its line (E4), so the line is lowered first. */
void apmu_counter_silence(struct apmu *apmu, unsigned int counter)
{
	void __iomem *regs = apmu_counter_regs(apmu, counter);

	writel(0, regs + APMU_COUNT);
	writel(APMU_INFO_IRQ_ENABLE, regs + APMU_INFO);
	readl(regs + APMU_INFO);
	writel(0, regs + APMU_INFO);
}

/* The boot ROM wakes harts through counters (S5), and a debugger may have left anything. */
int apmu_reset_hardware(struct apmu *apmu)
{
	writel(APMU_STATUS_STALL, apmu->regs + APMU_STATUS);

	/* The timer needs a period, whose end reloads every counter (E6). */
	writel(U32_MAX, apmu->regs + APMU_PERIOD_HI);
	writel(U32_MAX, apmu->regs + APMU_PERIOD_LO);

	/* A waiting PE does not see the stall (E9), so end whichever wait it is in. */
	for (int i = 0; i < APMU_NR_COUNTERS; i++) {
		void __iomem *regs = apmu_counter_regs(apmu, i);

		writel(0, regs + APMU_SEL);
		writel(0, regs + APMU_INFO);
		writel(APMU_COUNT_PENDING | APMU_COUNT_OVERFLOW, regs + APMU_COUNT);
	}
	readl(apmu->regs + APMU_STATUS);
	udelay(DIV_ROUND_UP(APMU_PE_PARK_CYCLES * USEC_PER_SEC, apmu->clock_hz));

	for (int i = 0; i < APMU_NR_COUNTERS; i++)
		apmu_counter_silence(apmu, i);

	for (int port = 1; port <= APMU_MAX_PORTS; port++)
		if (apmu->units[port].kind == APMU_UNIT_EVU)
			apmu_evu_reset(&apmu->units[port]);

	return 0;
}
