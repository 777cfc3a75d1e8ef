# SPDX-License-Identifier: GPL-2.0-only

set title "One CPU's tokens under ACT:0=25 with a burst of 500 us (QEMU model)"
set xlabel "Time, ms"
set ylabel "Tokens"
set key bottom left
set xzeroaxis linetype -1 linecolor "#555555"
stats "trace.csv" using "ms":"tokens" nooutput
set xrange [0:STATS_max_x]
set yrange [STATS_min_y - 100:1.25 * STATS_max_y]
set y2range [0:1.12]

previous = ""
begins(phase) = (before = previous, previous = phase, phase eq before ? NaN : 1.07)

plot "trace.csv" using "ms":"stalled" axes x1y2 with fillsteps \
         title "Stalled" linecolor "#f5cdb0", \
     "" using "ms":"tokens" with lines title "Tokens" linetype 1, \
     "" using "ms":(begins(strcol("phase"))):(strcol("phase")) axes x1y2 \
         with labels left point pointtype 11 linecolor "#555555" offset 0.7,0 notitle
