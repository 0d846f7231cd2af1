/* tests/sql/pasted.c - a script as people save and paste it must mean what the clean one does. */
#include <iconv.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "source/machine/source.h"
#include "tests/sql/outcome.h"
#include "tests/tap.h"

static const char clean[] = "-- Who is slow? caf\xc3\xa9 \xf0\x9f\x90\xa2\n"
			    "SELECT comm, id + 1, ret /* as\nreturned */ FROM sys_exit\n"
			    "WHERE ret > 10 AND comm != '\xc3\xa9\xf0\x9f\x90\xa2' -- no turtles\n"
			    "ORDER BY ret\n"
			    "LIMIT 3;\n";

/* `from` becomes `to` wherever it occurs, and the text is put between `before` and `after`. */
static const struct variant {
	const char *name, *from, *to, *before, *after, *encoding;
} variants[] = {
	{ "CRLF", .from = "\n", .to = "\r\n" },
	{ "CR alone", .from = "\n", .to = "\r" },
	{ "CR CR LF", .from = "\n", .to = "\r\r\n" },
	{ "tabs", .from = " ", .to = "\t" },
	{ "no-break spaces", .from = " ", .to = "\xc2\xa0" },
	{ "Latin-1 no-break spaces", .from = " ", .to = "\xa0" },
	{ "narrow no-break spaces", .from = " ", .to = "\xe2\x80\xaf" },
	{ "ideographic spaces", .from = " ", .to = "\xe3\x80\x80" },
	{ "zero-width spaces", .from = " ", .to = "\xe2\x80\x8b " },
	{ "Latin-1 in a comment", .from = "caf\xc3\xa9", .to = "caf\xe9" },
	{ "curly quotes in a comment", .from = "slow", .to = "\xe2\x80\x9cslow\xe2\x80\x9d, it's" },
	{ "a backslash at each line's end", .from = "\n", .to = " \\\n" },
	{ "a backslash, a blank and CRLF", .from = "\n", .to = "\\ \r\n" },
	{ "lower case", .from = "ORDER BY", .to = "order bY" },
	{ "names in capitals", .from = "comm", .to = "COMM" },
	{ "no semicolon and no last newline", .from = ";\n", .to = "" },
	{ "empty statements", .before = ";;\n;", .after = " ; ;" },
	{ "a #! line", .before = "#!/usr/bin/env -S histql -f\n" },
	{ "a byte-order mark and a #! line", .before = "\xef\xbb\xbf#!/bin/histql -f\r\n" },
	{ "files with marks, joined", .before = "\xef\xbb\xbf-- first\n\xef\xbb\xbf" },
	{ "a Markdown fence", .before = "```sql\n", .after = "```" },
	{ "a DOS end-of-file mark", .after = "\x1a" },
	{ "a last comment with no newline", .after = "-- done" },
	{ "UTF-16LE", .from = "\n", .to = "\r\n", .before = "\xef\xbb\xbf",
	  .encoding = "UTF-16LE" },
	{ "UTF-16BE", .before = "\xef\xbb\xbf", .encoding = "UTF-16BE" },
	{ "UTF-16 with a surrogate pair", .from = "slow", .to = "\xf0\x9f\x90\x8c",
	  .before = "\xef\xbb\xbf", .encoding = "UTF-16LE" },
	{ "UTF-32LE", .before = "\xef\xbb\xbf", .encoding = "UTF-32LE" },
	{ "UTF-32BE", .before = "\xef\xbb\xbf", .encoding = "UTF-32BE" },
};

static void encode(const char *encoding, struct buffer *text)
{
	iconv_t converter = iconv_open(encoding, "UTF-8");
	char wide[4096], *from = text->bytes, *to = wide;
	size_t left = text->length, room = sizeof(wide);

	if (iconv(converter, &from, &left, &to, &room) || iconv_close(converter))
		abort();
	text->length = 0;
	buffer_add(text, wide, sizeof(wide) - room);
}

static void vary(const struct variant *variant, struct buffer *text)
{
	buffer_puts(text, variant->before ? variant->before : "");
	for (const char *rest = clean; *rest;) {
		if (variant->from && !strncmp(rest, variant->from, strlen(variant->from))) {
			buffer_puts(text, variant->to);
			rest += strlen(variant->from);
		} else {
			buffer_putc(text, *rest++);
		}
	}
	buffer_puts(text, variant->after ? variant->after : "");
	if (variant->encoding)
		encode(variant->encoding, text);
}

#define BYTES(literal)                                                                             \
	{                                                                                          \
		literal, sizeof(literal) - 1                                                       \
	}

static void check_decoding(void)
{
	static const char unmarked[] =
		"the text looks like UTF-16 or UTF-32 with no byte-order mark";
	static const struct {
		const char *name;
		struct text raw;
		const char *decoded, *error; /* with an error, what comes before its place */
	} cases[] = {
		{ "nothing", BYTES(""), "", "" },
		{ "only a mark", BYTES("\xff\xfe"), "", "" },
		{ "UTF-16 of each length", BYTES("\xfe\xff\0x\0\xe9\x20\xac\xd8\x3d\xdc\x0c\0y"),
		  "x\xc3\xa9\xe2\x82\xac\xf0\x9f\x90\x8cy", "" },
		{ "UTF-32 above U+FFFF", BYTES("\xff\xfe\0\0\x0c\xf4\x01\0"), "\xf0\x9f\x90\x8c",
		  "" },
		{ "UTF-16LE with no mark", BYTES("x\0y\0"), "", unmarked },
		{ "UTF-16BE with no mark", BYTES("\0x\0y"), "", unmarked },
		{ "UTF-32BE with no mark", BYTES("\0\0\0x"), "", unmarked },
		{ "an odd byte", BYTES("\xff\xfex\0\r\0\n\0y"), "x\n",
		  "the UTF-16 text ends in the middle of a character" },
		{ "a cut pair", BYTES("\xff\xfex\0\x3d\xd8"), "x",
		  "the UTF-16 text ends in the middle of a character" },
		{ "half a pair", BYTES("\xff\xfex\0\x3d\xd8y\0"), "x",
		  "the text is marked as UTF-16, but this is not valid UTF-16" },
		{ "a surrogate in UTF-32", BYTES("\0\0\xfe\xff\0\0\0x\0\0\xd8\x3d"), "x",
		  "the text is marked as UTF-32, but this is not valid UTF-32" },
	};
	struct arena arena = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct diag diag = { 0 };
		struct text text;
		bool ok = sql_normalise(&arena, cases[i].raw, &text, &diag);

		tap_is_str(ok ? "" : diag.message, cases[i].error, cases[i].name);
		tap_is_str(arena_text(&arena, text.bytes, ok ? text.length : diag.span.start),
			   cases[i].decoded, cases[i].name);
	}
	arena_free(&arena);
}

static void check_completeness(void)
{
	static const struct {
		const char *text;
		bool is_complete;
	} lines[] = {
		{ " -- only a comment", true },	 { "SELECT 1", false },
		{ "SELECT 1; -- done", true },	 { "SELECT ';", false },
		{ "SELECT 1 /* ;", false },	 { "SELECT 1; SELECT", false },
		{ "SELECT \xe2\x80\x98", true },
	};
	struct arena arena = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		tap_ok(sql_is_complete(&arena, text_of(lines[i].text)) == lines[i].is_complete,
		       "a shell %s after: %s", lines[i].is_complete ? "runs" : "waits",
		       lines[i].text);
	arena_free(&arena);
}

int main(void)
{
	struct bind_options options = { .catalog = open_test_schema() };
	struct buffer wanted = { 0 }, got = { 0 }, text = { 0 };

	tap_ok(describe_script(text_of(clean), options, &wanted), "the clean script is fine");
	for (size_t i = 0; i < ARRAY_SIZE(variants); i++) {
		text.length = got.length = 0;
		vary(&variants[i], &text);
		(void)describe_script((struct text){ text.bytes, text.length }, options, &got);
		tap_is_str(buffer_text(&got), buffer_text(&wanted), variants[i].name);
	}
	got.length = 0;
	(void)describe_script((struct text){ "SELECT 1 FROM kfree\0 WHERE 0", 28 }, options, &got);
	tap_is_str(buffer_text(&got), "error 2 at [\\x00]: SQL text cannot hold a NUL byte\n",
		   "a NUL byte does not end the text in silence");
	check_decoding();
	check_completeness();
	buffer_free(&wanted);
	buffer_free(&got);
	buffer_free(&text);
	source_close(options.catalog);
	return tap_done();
}
