# SPDX-License-Identifier: GPL-2.0-only

set title "Worst slowdown of seven victims beside three interferers (QEMU model)"
set ylabel "Slowdown, %"
set style data histograms
set style histogram clustered gap 1
set key top right
set xtics scale 0 font "sans,9"
set yrange [0:*]
set offsets -0.4, -0.4, 0, 0
set xlabel "Left: the stressors that the weights are fitted on. Right: held out."
set arrow from 3.5, graph 0 to 3.5, graph 1 nohead dashtype 2 linecolor "#555555"

# The paper's set-up limits the victim too, so its slowdowns do not compare with these.
plot "isolation-worst.csv" using "none":xtic(1) title "No budgets" linetype 2, \
     "" using "limit-25" title "Interferers at ACT 25" linetype 4, \
     "" using "least" title "Interferers at the least ACT" linetype 1, \
     "" using "protect" title "protect" linetype 3
