# SPDX-License-Identifier: GPL-2.0-only

set title "The cost of perf events (QEMU model)"
set ylabel "Time, us"
set yrange [0:*]
set bmargin 4
set boxwidth 0.6
set xtics scale 0

plot "perf-cost.csv" using 0:(column("ns") / 1000):xtic(strcol(1) . "\n" . strcol(2)) \
     with boxes notitle
