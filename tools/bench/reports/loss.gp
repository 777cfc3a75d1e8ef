# SPDX-License-Identifier: GPL-2.0-only

set title "Packets dropped beside cores at 250 MHz (QEMU model)"
set xlabel "APMU clock, MHz"
set ylabel "Dropped, %"
set logscale x
set xrange [7.5:115]
set xtics (8, 16, 20, 24, 28, 32, 50, 108)

plot for [load = 2:*] "loss-total.csv" using 1:load with linespoints title columnheader
