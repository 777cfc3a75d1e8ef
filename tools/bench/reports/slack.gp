# SPDX-License-Identifier: GPL-2.0-only

set title "What slack leaves to hogs, and costs a job of 2 ms in 5 (QEMU model)"
set xlabel "Slack, ms"
set ylabel "Work that the hogs keep, %"
set y2label "99th percentile of the response, ms"
set yrange [0:105]
set y2range [0:*]
set y2tics
set key bottom right

plot "slack-figure.csv" using "slack":"kept" with linespoints title "Work kept" linetype 1, \
     "" using "slack":"p99" axes x1y2 with linespoints title "Response" linetype 2
