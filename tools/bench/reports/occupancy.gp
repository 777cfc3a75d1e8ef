# SPDX-License-Identifier: GPL-2.0-only

set title "The estimate of a group's share of the LLC (QEMU model)"
set xlabel "True, %"
set ylabel "Estimate, %"

plot [0:100] "occupancy.csv" using "true_percent":"estimate_percent" with points notitle, x notitle
