// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdint.h>
#include <string.h>

#include "common/escape.h"
#include "verb.h"

#define NOT_UTF8		UINT32_MAX
#define REPLACEMENT_CHARACTER	0xfffd

/*
 * Returns the first character of @text, and its bytes in @length. mbrtowc() would need a
 * locale's files, which a board's small image does not have.
 */
static uint32_t decode_utf8(const char *text, size_t size, size_t *length)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	uint32_t code = (unsigned char)text[0];
	size_t bytes = code >= 0xf0 ? 4 : code >= 0xe0 ? 3 : 2;

	*length = 1;
	if (code < 0x80)
		return code;
	if (code < 0xc0 || code >= 0xf8 || bytes > size)
		return NOT_UTF8;

	code &= 0x7f >> bytes;
	for (size_t i = 1; i < bytes; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return NOT_UTF8;
		code = code << 6 | (text[i] & 0x3f);
	}
	if (code < least[bytes] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return NOT_UTF8;
	*length = bytes;
	return code;
}

/* The last two ranges break lines or reverse the order in which text is shown. */
static bool is_harmless(uint32_t code)
{
	return code != NOT_UTF8 && code >= ' ' && !(code >= 0x7f && code <= 0x9f) &&
	       !(code >= 0x2028 && code <= 0x202e) && !(code >= 0x2066 && code <= 0x2069);
}

/* How many bytes at the start of @text are printable ASCII, which most text is throughout. */
static size_t plain_bytes(const char *text, size_t size)
{
	size_t length = 0;

	while (length < size && text[length] >= ' ' && text[length] <= '~')
		length++;
	return length;
}

size_t write_escaped(FILE *stream, const char *text, size_t size)
{
	size_t characters = 0, length;

	for (; size; text += length, size -= length) {
		size_t plain = plain_bytes(text, size);

		length = plain;
		if (plain || is_harmless(decode_utf8(text, size, &length))) {
			characters += plain ?: 1;
			if (stream)
				fwrite(text, 1, length, stream);
			continue;
		}
		characters += length * strlen("\\xNN");
		for (size_t i = 0; stream && i < length; i++)
			fprintf(stream, "\\x%02x", (unsigned char)text[i]);
	}
	return characters;
}

void write_escaped_json(FILE *stream, const char *json)
{
	size_t size = strlen(json), length;

	for (; size; json += length, size -= length) {
		uint32_t code;

		length = plain_bytes(json, size);
		code = length ? ' ' : decode_utf8(json, size, &length);
		/* json-c has escaped the newlines in strings, so one that is left is layout. */
		if (is_harmless(code) || code == '\n')
			fwrite(json, 1, length, stream);
		else
			fprintf(stream, "\\u%04x", code == NOT_UTF8 ? REPLACEMENT_CHARACTER : code);
	}
}

static ssize_t write_message(void *stream, const char *text, size_t size)
{
	bool ends_line = size && text[size - 1] == '\n';
	int error = errno;

	write_escaped(stream, text, size - ends_line);
	if (ends_line)
		putc('\n', stream);
	errno = error;
	return size;
}

/* Replacing the stream covers what err(3) and getopt_long(3) print too. */
void escape_messages(void)
{
	FILE *filter = fopencookie(stderr, "w", (cookie_io_functions_t){ .write = write_message });

	if (!filter)
		err(EXIT_FAILURE, "cannot set up the standard error");
	setvbuf(stderr, NULL, _IOLBF, 0);
	setvbuf(filter, NULL, _IONBF, 0);
	stderr = filter;
}
