# SPDX-License-Identifier: GPL-2.0-only
# Reads CSV by its column names, and prints reStructuredText tables.

BEGIN { FS = "," }

NR == 1 {
	for (i = 1; i <= NF; i++)
		column[$i] = i
	next
}

function get(name) { return $column[name] }

# Adds to a list whose length is list[0], unless it is there already.
function note(list, item,    i) {
	for (i = 1; i <= list[0]; i++)
		if (list[i] == item)
			return
	list[++list[0]] = item
}

function raise(array, key, value) {
	if (!(key in array) || value + 0 > array[key])
		array[key] = value + 0
}

function lower(array, key, value) {
	if (!(key in array) || value + 0 < array[key])
		array[key] = value + 0
}

# Without the sign of a negative zero.
function round(value, decimals,    text) {
	text = sprintf("%." decimals "f", value)
	return text ~ /^-[0.]*$/ ? substr(text, 2) : text
}

# Cells are separated by "|". The first row is the heading.
function row(cells,    cell, i) {
	nr_columns = split(cells, cell, "|")
	nr_rows++
	for (i = 1; i <= nr_columns; i++) {
		table[nr_rows, i] = cell[i]
		raise(width, i, length(cell[i]))
	}
}

function print_rule(    line, i) {
	for (i = 1; i <= nr_columns; i++)
		line = line (i > 1 ? "|" : "") sprintf("%" width[i] "s", "")
	gsub(/ /, "=", line)
	gsub(/\|/, "  ", line)
	print "   " line
}

function print_table(title,    line, r, i) {
	print ".. table:: " title "\n"
	print_rule()
	for (r = 1; r <= nr_rows; r++) {
		line = sprintf("   %-" width[1] "s", table[r, 1])
		for (i = 2; i <= nr_columns; i++)
			line = line sprintf("  %" width[i] "s", table[r, i])
		sub(/ +$/, "", line)
		print line
		if (r == 1)
			print_rule()
	}
	print_rule()
	print ""
	nr_rows = 0
	split("", width)
}
