#include "runtime/tracefs/trigger_file.h"

#include <string.h>

/* A filter may hold newlines. */
bool trigger_next(struct text *rest, struct text *trigger)
{
	static const size_t state_length = sizeof(" [active]") - 1;
	const char *start = NULL;
	struct text line;

	while (text_next_line(rest, &line)) {
		struct text head = line, tail;

		if (!start && text_skip(&head, "hist:"))
			start = line.bytes;
		if (!start || line.length < state_length)
			continue;
		tail = (struct text){ line.bytes + line.length - state_length, state_length };
		*trigger = (struct text){ start, (size_t)(tail.bytes - start) };
		if (text_skip(&tail, " [active]") || text_skip(&tail, " [paused]"))
			return true;
	}
	return false;
}

struct text trigger_filter(struct text trigger)
{
	const char *end = trigger.bytes + trigger.length;
	const char *start = memmem(trigger.bytes, trigger.length, " if ", strlen(" if "));

	return start ? (struct text){ start, (size_t)(end - start) } : (struct text){ end, 0 };
}
