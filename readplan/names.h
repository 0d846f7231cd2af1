/* readplan/names.h - how stored plans spell enums. A name never changes, and a new value needs one.
 */
#ifndef READPLAN_NAMES_H
#define READPLAN_NAMES_H

#include <stddef.h>

/* By the enum's value. One that is NULL cannot be stored. */
struct enum_names {
	const char *const *items;
	size_t count;
};

extern const struct enum_names stored_types, stored_kinds, stored_units, stored_operators,
	stored_instances, stored_steps, stored_cells, stored_losses;

#endif
