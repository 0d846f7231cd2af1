/* catalog/profile.h - the table `profile`: a sample of a busy CPU, in the form of an event. */
#ifndef CATALOG_PROFILE_H
#define CATALOG_PROFILE_H

#include "catalog/event.h"

enum {
	PROFILE_DEFAULT_HZ = 99,
	PROFILE_MOST_HZ = 100000, /* the kernel's timer goes no faster */
};

/* It starts as every event's does. The text of `func` follows it. */
struct profile_record {
	uint16_t type;
	uint8_t flags, preempt_count;
	int32_t pid;
	uint32_t user_mode;
};

/* `arena` must have `exhausted` set. */
const struct event *profile_event(struct arena *arena, unsigned hz);

#endif
