# SPDX-License-Identifier: GPL-2.0-only

set title "Worst slowdown of seven victims beside three interferers (QEMU model)"
set ylabel "Slowdown, %"
set style data histograms
set style histogram clustered gap 1
set key below horizontal
set xtics scale 0
set yrange [0:*]
set offsets -0.4, -0.4, 0, 0
set xlabel "Left: the stressors that the weights are fitted on. Right: held out."
set arrow from 3.5, graph 0 to 3.5, graph 1 nohead dashtype 2 linecolor "#555555"

plot "isolation-worst.csv" using "none":xtic(1) title "No budgets" linetype 2, \
     "" using "paper" title "25% for every CPU" linetype 4, \
     "" using "limit-25" title "25% for the interferers" linetype 1, \
     "" using "protect" title "protect" linetype 3
