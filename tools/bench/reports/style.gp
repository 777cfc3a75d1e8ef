# SPDX-License-Identifier: GPL-2.0-only
# What all figures share.

set terminal pngcairo size 800,400 font "sans,10" noenhanced
set datafile separator ","
set datafile columnheaders
set border 3 linecolor "#555555"
set tics nomirror out
set grid ytics linetype 1 linecolor "#e0e0e0"
set style fill solid noborder
set key reverse Left samplen 4

# Colours that colour-blind readers can tell apart.
set linetype 1 linecolor "#0072b2" linewidth 2 pointtype 7 pointsize 0.6
set linetype 2 linecolor "#d55e00" linewidth 2 pointtype 5 pointsize 0.6
set linetype 3 linecolor "#009e73" linewidth 2 pointtype 9 pointsize 0.7
set linetype 4 linecolor "#e69f00" linewidth 2 pointtype 13 pointsize 0.7

# The rows of a file that match, after its heading.
rows(file, pattern) = sprintf("< sed -n '1p; 1!{/%s/p}' %s", pattern, file)
