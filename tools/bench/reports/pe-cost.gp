# SPDX-License-Identifier: GPL-2.0-only

set title "PE cycles for one pass (QEMU model)"
set xlabel "Groups or policies"
set ylabel "Cycles"
set yrange [0:*]
set key left

names = "'regulator,ACT' 'regulator,ACT and MB' 'runtime,one due' 'runtime,all due'"
plot for [name in names] rows("pe-cost.csv", "^" . name . ",") using "count":"cycles" \
     with linespoints title name
