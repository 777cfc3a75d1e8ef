# SPDX-License-Identifier: GPL-2.0-only

set title "A task switch under groups (QEMU model)"
set ylabel "Time, us"
set yrange [0:*]
set boxwidth 0.6

plot "task-cost.csv" using 0:(column("ns") / 1000):xtic(1) with boxes notitle
