# SPDX-License-Identifier: GPL-2.0-only

set title "A job's response while it is watched (QEMU model)"
set ylabel "Response, us"
set yrange [0:*]
set style data histograms

plot "watching.csv" using "mean_us":xtic(1) title "mean", \
     "" using "p99_us" title "99th percentile"
