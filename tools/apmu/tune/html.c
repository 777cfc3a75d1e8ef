// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <string.h>

#include "common/escape.h"
#include "tune/html.h"

/* The colours stay apart for readers who confuse red and green. */
static const char style[] =
":root { --alone: #8a94a0; --unprotected: #d9730d; --protected: #1f6fb2; --late: #b3261e }\n"
"body { font: 15px/1.5 system-ui, sans-serif; color: #1c2228; background: #fff;\n"
"  max-width: 60em; margin: 2em auto; padding: 0 1em; overflow-wrap: break-word }\n"
"h1 { font-size: 1.7em; margin-bottom: .3em }\n"
"h2 { font-size: 1.2em; margin-top: 2em; border-bottom: 1px solid #c9d0d7; break-after: avoid }\n"
"code { font: .92em ui-monospace, monospace; white-space: pre-wrap }\n"
".verdict, .caution { padding: .6em 1em; border-left: 5px solid; margin: .7em 0 }\n"
".verdict { border-color: var(--protected); background: #eaf3fa }\n"
".verdict.missed { border-color: var(--late); background: #fcecea }\n"
".caution { border-color: #c99700; background: #fff8e1 }\n"
".wide { overflow-x: auto }\n"
"table { border-collapse: collapse; width: 100%; font-size: .92em }\n"
"th, td { padding: .3em .6em; text-align: left; vertical-align: top;\n"
"  border-bottom: 1px solid #e1e6ea }\n"
"thead th { background: #f2f4f6; vertical-align: bottom }\n"
"tr, figure { break-inside: avoid }\n"
".facts th { width: 13em } .facts td { overflow-wrap: anywhere }\n"
".number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }\n"
".first { border-left: 1px solid #c9d0d7 } th[colspan] { text-align: center }\n"
".late { color: var(--late); fill: var(--late); font-weight: 600 }\n"
"figure { margin: 1em 0 } figcaption, .note { color: #525c66; font-size: .9em }\n"
"svg { width: 100%; min-width: 40em; font-size: 12px; fill: #1c2228 }\n"
"svg text { dominant-baseline: central; paint-order: stroke; stroke: #fff; stroke-width: 3px }\n"
"svg .alone { fill: var(--alone) } svg .unprotected { fill: var(--unprotected) }\n"
"svg .protected { fill: var(--protected) } svg .tail { opacity: .4 }\n"
"svg .grid { stroke: #e1e6ea } svg .name { font-size: 13px; text-anchor: end }\n"
"svg .deadline { stroke: var(--late); stroke-width: 1.5; stroke-dasharray: 5 3 }\n"
"svg .middle { text-anchor: middle } svg .value { font-size: 11px }\n";

static FILE *page;

static void write_text(const char *text)
{
	while (*text) {
		size_t size = strcspn(text, "<>&\"'");

		write_escaped(page, text, size);
		text += size;
		if (*text)
			fprintf(page, "&#%d;", *text++);
	}
}

void html(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	for (size_t size; *format; format += size) {
		char conversion[16];

		if (*format != '%') {
			size = strcspn(format, "%");
			fwrite(format, 1, size, page);
			continue;
		}
		size = strcspn(format + 1, "%sfg") + 2;
		snprintf(conversion, sizeof(conversion), "%.*s", (int)size, format);
		if (format[1] == '%')
			putc('%', page);
		else if (format[1] == 's')
			write_text(va_arg(arguments, const char *));
		else
			fprintf(page, conversion, va_arg(arguments, double));
	}
	va_end(arguments);
}

void html_begin(FILE *stream, const char *title)
{
	page = stream;
	html("<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
	     "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
	     "<meta http-equiv='Content-Security-Policy'\n"
	     " content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	     "<title>%s</title>\n", title);
	fprintf(page, "<style>\n%s</style>\n</head>\n<body>\n", style);
}

void html_end(void)
{
	html("</body>\n</html>\n");
}
