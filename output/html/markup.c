#include "output/html/markup.h"

#include <inttypes.h>
#include <time.h>

#include "output/human/readable.h"
#include "output/number.h"

void html_text(struct buffer *out, struct text text)
{
	static const char *const spellings[256] = {
		['&'] = "&amp;",  ['<'] = "&lt;", ['>'] = "&gt;",
		['"'] = "&quot;", ['\n'] = "\n",  ['\t'] = "\t"
	};
	size_t start = 0;

	for (size_t i = 0; i < text.length; i++) {
		const char *spelling = spellings[(unsigned char)text.bytes[i]];
		bool after_return = text.bytes[i] == '\n' && i && text.bytes[i - 1] == '\r';

		if (!spelling)
			continue;
		escape_terminal(out, (struct text){ text.bytes + start, i - start - after_return });
		buffer_puts(out, spelling);
		start = i + 1;
	}
	if (start < text.length)
		escape_terminal(out, (struct text){ text.bytes + start, text.length - start });
}

void html_wrap(struct buffer *out, const char *before, struct text text, const char *after)
{
	buffer_puts(out, before);
	html_text(out, text);
	buffer_puts(out, after);
}

void html_value(struct output *output, const struct column *column, struct buffer *out)
{
	readable_value(output, column, fresh_scratch(output));
	html_text(out, buffer_contents(&output->scratch));
}

void html_bucket(struct output *output, const struct column *column,
		 const struct histql_bucket *bucket, struct buffer *out)
{
	readable_bucket_low(column, bucket, fresh_scratch(output));
	html_wrap(out, "<th class=low>", buffer_contents(&output->scratch), "");
	readable_bucket_high(column, bucket, fresh_scratch(output));
	html_wrap(out, "<th class=high>", buffer_contents(&output->scratch), "");
}

void html_bar(struct buffer *out, uint64_t count, uint64_t tallest, uint64_t total)
{
	double share;

	buffer_puts(out, "<td class=count>");
	html_count(out, count);
	if (!count) {
		buffer_puts(out, "<td class=share><td class=bar>");
		return;
	}
	share = 100 * (double)count / (double)total;
	if (share < 0.05)
		buffer_puts(out, "<td class=share>&lt;0.1%");
	else
		buffer_printf(out, "<td class=share>%.1f%%", share);
	buffer_printf(out, "<td class=bar><i style=\"width:%.1f%%\"></i>",
		      100 * (double)count / (double)tallest);
}

void html_count(struct buffer *out, uint64_t count)
{
	if (count < 1000) {
		put_unsigned(out, count);
		return;
	}
	html_count(out, count / 1000);
	buffer_printf(out, ",%03" PRIu64, count % 1000);
}

void html_date(struct buffer *out, uint64_t date)
{
	time_t seconds = (time_t)(date / 1000000000);
	char text[sizeof("2000-01-01 00:00:00 UTC")];
	struct tm parts;

	if (gmtime_r(&seconds, &parts) && strftime(text, sizeof(text), "%F %T UTC", &parts))
		buffer_puts(out, text);
}

void html_include(struct buffer *out, const struct buffer *part)
{
	buffer_add(out, part->bytes, part->length);
	out->failed |= part->failed;
}
