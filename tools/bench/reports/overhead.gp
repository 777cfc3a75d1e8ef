# SPDX-License-Identifier: GPL-2.0-only

set title "CPU time lost to the regulator (QEMU model)"
set xlabel "Burst or period, us"
set ylabel "Overhead, %"
set logscale x
set xtics (20, 50, 100, 200, 500, 1000)
set xrange [18:1100]
set yrange [-3:103]
set style data linespoints

series(name) = rows("overhead.csv", "^tick," . name)
plot series("memguard,over") using "burst_us":"overhead_percent" \
         title "Baseline, over budget" linetype 2, \
     series("memguard,under") using "burst_us":"overhead_percent" \
         title "Baseline, under budget" linetype 2 dashtype 2, \
     series("apmu,over") using "burst_us":"overhead_percent" \
         title "APMU, over budget" linetype 1, \
     series("apmu,under") using "burst_us":"overhead_percent" \
         title "APMU, under budget" linetype 1 dashtype 2
