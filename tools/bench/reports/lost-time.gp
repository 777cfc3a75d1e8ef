# SPDX-License-Identifier: GPL-2.0-only

set title "Lost time against how much longer a program really took (QEMU model)"
set xlabel "Real delay, ms"
set ylabel "Lost time, ms"
set key top left

plot x title "Exact" linetype 3, \
     "lost-time.csv" using ((column("ns") - column("alone_ns")) / 1e6):(column("lost_ns") / 1e6) \
     with points title "A victim beside an interferer" linetype 1
