# SPDX-License-Identifier: GPL-2.0-only

set title "A control loop's worst response, by what wakes it and what runs beside it (QEMU model)"
set ylabel "Worst response, ms"
set style data histograms
set style histogram clustered gap 1
set key top left horizontal
set xtics scale 0 rotate by 35 right font "sans,9"
set yrange [0:*]
set offsets -0.4, -0.4, graph 0.1, 0

plot "deadline-figure.csv" using "alone":xtic(1) title "Alone" linetype 3, \
     "" using "unprotected" title "Unprotected" linetype 2, \
     "" using "shielded" title "Shielded" linetype 1
