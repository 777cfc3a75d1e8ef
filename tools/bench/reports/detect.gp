# SPDX-License-Identifier: GPL-2.0-only

set title "From an attack's start to its alarm (QEMU model)"
set ylabel "Delay, ms"
set yrange [0:*]
set xtics rotate by -45

plot "detect.csv" using 0:"probe_ms":xtic(2) with points title "prime-and-probe", \
     "" using 0:"denial_ms" with points title "denial of service"
