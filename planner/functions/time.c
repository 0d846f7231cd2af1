/* planner/functions/time.c - the functions of an event's time. */
#include <time.h>

#include "planner/scalar.h"

enum {
	NS_PER_SECOND = 1000000000,
	NS_PER_MICROSECOND = 1000,
};

/* Microseconds, since two clocks cannot be compared more finely than that. */
static struct value datetime(const struct call *call)
{
	struct value time = scalar_to_integer(call->args, TYPE_SIGNED);
	int64_t wall = (int64_t)(time.bits + call->catalog->wall_clock_offset);
	int64_t rest = (wall % NS_PER_SECOND + NS_PER_SECOND) % NS_PER_SECOND;
	int64_t whole = wall / NS_PER_SECOND - (wall % NS_PER_SECOND < 0);
	time_t seconds = (time_t)whole;
	struct tm parts;

	if (seconds != whole || !gmtime_r(&seconds, &parts))
		return VALUE_NULL;
	buffer_printf(call->text, "%04d-%02d-%02dT%02d:%02d:%02d.%06dZ", parts.tm_year + 1900,
		      parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec,
		      (int)(rest / NS_PER_MICROSECOND));
	return call_text(call);
}

const struct function function_datetime = {
	.name = "datetime",
	.usage = "datetime(ts)",
	.help = "the wall-clock time in ISO 8601, as '2026-01-31T09:30:00.123456Z'",
	.least_args = 1,
	.most_args = 1,
	.binding = BIND_DATETIME,
	.takes = { TAKES_NUMBER },
	.returns = RETURNS_TEXT,
	.op = OP_DATETIME,
	.evaluate = datetime,
	.makes_text = true,
	.one_to_one = true,
};

const struct function function_time_bucket = {
	.name = "time_bucket",
	.usage = "time_bucket(width, ts)",
	.help = "a time or any integer, rounded down to a multiple of width",
	.least_args = 2,
	.most_args = 2,
	.binding = BIND_TIME_BUCKET,
	.keeps = KEEPS_AMOUNT_OR_TIME,
	.takes = { TAKES_INTEGER },
};
