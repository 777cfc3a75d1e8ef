# SPDX-License-Identifier: GPL-2.0-only

set title "The cycles of a hook (QEMU model)"
set ylabel "Cycles"
set yrange [0:*]
set style data histograms

plot "sandbox-cost.csv" using "plain_cycles":xtic(1) title "unverified", \
     "" using "cycles" title "sandboxed"
