#include "catalog/profile.h"

static const struct field fields[] = {
	{ .name = "common_pid",
	  .declared = "int",
	  .offset = offsetof(struct profile_record, pid),
	  .size = sizeof(int32_t),
	  .value_size = sizeof(int32_t),
	  .stored_signed = true,
	  .is_signed = true,
	  .is_task = true },
	{ .name = "func",
	  .declared = "text",
	  .layout = LAYOUT_TRAILING_TEXT,
	  .offset = sizeof(struct profile_record),
	  .kind = KIND_TEXT },
	{ .name = "user_mode",
	  .declared = "bool",
	  .offset = offsetof(struct profile_record, user_mode),
	  .size = sizeof(uint32_t),
	  .value_size = sizeof(uint32_t) },
};

const struct event *profile_event(struct arena *arena, unsigned hz)
{
	struct event *event = NEW(arena, struct event);

	*event = (struct event){
		.system = "perf", .name = "profile", .class = EVENT_SAMPLE, .hz = hz
	};
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		LIST_PUSH(arena, event->fields, &fields[i]);
	return event;
}
