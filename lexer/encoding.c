/* lexer/encoding.c - text as editors save it, to plain UTF-8. */
#include <errno.h>
#include <iconv.h>
#include <string.h>

#include "lexer/lexer.h"

#define REPLACEMENT "\xef\xbf\xbd" /* U+FFFD: it stands where the text goes wrong */

/*
 * UCS-2 and UCS-4 are built into glibc. UTF-16 is a module, which a static program may not find,
 * so it is asked for only where UCS-2 stops: at a character above U+FFFF.
 */
static const struct encoding {
	const char *name, *built_in, *module;
	struct text mark;
} encodings[] = {
	/* This mark starts with that of UTF-16LE, so it comes first. */
	{ "UTF-32", "UCS-4LE", NULL, { "\xff\xfe\0\0", 4 } },
	{ "UTF-32", "UCS-4BE", NULL, { "\0\0\xfe\xff", 4 } },
	{ "UTF-16", "UCS-2LE", "UTF-16LE", { "\xff\xfe", 2 } },
	{ "UTF-16", "UCS-2BE", "UTF-16BE", { "\xfe\xff", 2 } },
	{ "UTF-8", NULL, NULL, { "\xef\xbb\xbf", 3 } },
	{ "UTF-8", NULL, NULL, { "", 0 } },
};

/* Moves all that it can from `rest` to `out`, which has room. Returns 0 or an errno. */
static int convert(const char *encoding, struct text *rest, struct buffer *out)
{
	iconv_t converter = iconv_open("UTF-8", encoding);
	char *from = (char *)rest->bytes, *to = out->bytes + out->length;
	size_t room = 2 * rest->length;
	int error;

	if ((intptr_t)converter == -1)
		return errno == EINVAL ? ENOSYS : errno;
	error = iconv(converter, &from, &rest->length, &to, &room) == (size_t)-1 ? errno : 0;
	(void)iconv_close(converter);
	rest->bytes = from;
	out->length = (size_t)(to - out->bytes);
	return error;
}

static int decode(const struct encoding *encoding, struct text rest, struct buffer *out)
{
	int error;

	if (!encoding->built_in) {
		buffer_add(out, rest.bytes, rest.length);
		return 0;
	}
	if (!buffer_reserve(out, 2 * rest.length))
		return ENOMEM;
	error = convert(encoding->built_in, &rest, out);
	return error == EILSEQ && encoding->module ? convert(encoding->module, &rest, out) : error;
}

static void drop_carriage_returns(struct buffer *text)
{
	size_t kept = 0;

	for (size_t i = 0; i < text->length; i++)
		if (text->bytes[i] != '\r' || i + 1 == text->length || text->bytes[i + 1] != '\n')
			text->bytes[kept++] = text->bytes[i];
	text->length = kept;
}

static bool report(int error, const char *encoding, struct span span, struct diag *diag)
{
	if (error == EINVAL)
		diag_query(diag, span, "the %s text ends in the middle of a character", encoding);
	else if (error == EILSEQ)
		diag_query(diag, span, "the text is marked as %s, but this is not valid %s",
			   encoding, encoding);
	else if (error == ENOSYS)
		diag_query(diag, span,
			   "this %s character needs the C library's gconv modules, which "
			   "are missing",
			   encoding);
	else
		return diag_system(diag, "cannot convert %s text: %s", encoding, strerror(error));
	return diag_hint(diag, "Save the text as UTF-8.");
}

bool text_normalise(struct arena *arena, struct text raw, struct text *text, struct diag *diag)
{
	const struct encoding *encoding = encodings;
	struct buffer out = { .arena = arena };
	uint32_t end;
	int error;

	while (raw.length < encoding->mark.length ||
	       (encoding->mark.length &&
		memcmp(raw.bytes, encoding->mark.bytes, encoding->mark.length) != 0))
		encoding++;
	if (encoding->mark.length)
		raw = (struct text){ raw.bytes + encoding->mark.length,
				     raw.length - encoding->mark.length };
	error = decode(encoding, raw, &out);
	drop_carriage_returns(&out);
	end = (uint32_t)out.length;
	if (error)
		buffer_puts(&out, REPLACEMENT);
	*text = buffer_contents(&out);
	if (error)
		return report(error, encoding->name, (struct span){ end, (uint32_t)text->length },
			      diag);
	/* SQL starts with ASCII, of which a wide encoding makes a zero byte. */
	if (!encoding->mark.length && end >= 2 && memchr(text->bytes, 0, 2)) {
		diag_query(diag, (struct span){ 0, 2 },
			   "the text looks like UTF-16 or UTF-32 with no byte-order mark");
		return diag_hint(diag, "Save the text as UTF-8.");
	}
	return true;
}
