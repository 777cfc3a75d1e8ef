# SPDX-License-Identifier: GPL-2.0-only

set title "A control loop's worst response against the work left to others (QEMU model)"
set xlabel "Interferers' work, % of unregulated"
set ylabel "Worst response, % of that alone"

plot "deadline.csv" using "work_percent":(100 * column("worst_us") / column("alone_worst_us")):"setup" \
	with labels point offset 0,1 notitle
