#include "source/probes/sites.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "catalog/traits.h"
#include "source/file.h"

#define WILDCARDS "*?["

enum {
	LISTED_SKIPS = 30
};

bool pattern_is_glob(const char *pattern)
{
	return strpbrk(pattern, WILDCARDS ",");
}

bool pattern_matches(const char *pattern, const char *name)
{
	/* Most of a kernel's 100,000 names fail at the first letter. */
	if (pattern[0] != name[0] && !strchr(WILDCARDS, pattern[0]))
		return false;
	return !fnmatch(pattern, name, FNM_NOESCAPE) && !strstr(name, ".cold");
}

bool is_fragment_of(const char *name, const char *function)
{
	return starts_with(name, function) && name[strlen(function)] == '.';
}

static int compare_addresses(const void *a, const void *b)
{
	const struct site *first = a, *second = b;
	size_t first_marks = strspn(first->function, "_"),
	       second_marks = strspn(second->function, "_");

	if (first->address != second->address)
		return first->address < second->address ? -1 : 1;
	/* Of several names for one function, the plainest comes first. */
	if (first_marks != second_marks)
		return first_marks < second_marks ? -1 : 1;
	return strcmp(first->function, second->function);
}

static int compare_names(const void *a, const void *b)
{
	int order = strcmp(((const struct site *)a)->function, ((const struct site *)b)->function);

	return order ? order : compare_addresses(a, b);
}

void sites_sort(struct sites *sites)
{
	if (sites->count)
		qsort(sites->items, sites->count, sizeof(*sites->items), compare_names);
}

/* Two probes at one address would count each call twice. */
static void drop_aliases(struct machine *machine, struct sites *matches)
{
	const struct site *kept = NULL;
	size_t count = 0;

	qsort(matches->items, matches->count, sizeof(*matches->items), compare_addresses);
	for (size_t i = 0; i < matches->count; i++) {
		struct site site = matches->items[i];

		if (count && matches->items[count - 1].address == site.address &&
		    !strcmp(matches->items[count - 1].function, site.function))
			continue;
		if (!site.obstacle && kept && kept->address == site.address)
			site.obstacle = arena_printf(&machine->scratch, "another name of %s",
						     kept->function);
		matches->items[count++] = site;
		if (!site.obstacle)
			kept = &matches->items[count - 1];
	}
	matches->count = count;
}

/* Names in a row that have the same obstacle state it once. */
static const char *list_skipped(struct machine *machine, const struct sites *matches,
				size_t skipped)
{
	struct buffer list = { .arena = &machine->scratch };
	const char *obstacle = NULL;
	size_t listed = 0;

	LIST_EACH(site, *matches) {
		if (!site->obstacle || listed++ >= LISTED_SKIPS)
			continue;
		if (obstacle && strcmp(obstacle, site->obstacle) != 0)
			buffer_printf(&list, ": %s; ", obstacle);
		else if (obstacle)
			buffer_puts(&list, ", ");
		buffer_puts(&list, site->function);
		obstacle = site->obstacle;
	}
	buffer_printf(&list, ": %s", obstacle);
	if (skipped > LISTED_SKIPS)
		buffer_printf(&list, "; and %zu more", skipped - LISTED_SKIPS);
	return buffer_text(&list);
}

bool sites_select(struct machine *machine, const char *pattern, struct sites *matches,
		  struct sites *sites, struct diag *diag)
{
	struct arena *arena = &machine->arena;
	size_t usable = 0, landmarks = 0, skipped;

	drop_aliases(machine, matches);
	sites_sort(matches);
	LIST_EACH(site, *matches) {
		usable += !site->obstacle;
		landmarks += !site->obstacle && landmark_of(site->function) != LANDMARKS;
	}
	skipped = matches->count - usable;
	if (!usable && !pattern_is_glob(pattern))
		return diag_query(diag, NO_SPAN, "cannot probe \"%s\": it is %s", pattern,
				  matches->items[0].obstacle);
	if (!usable)
		return diag_query(diag, NO_SPAN, "nothing that matches \"%s\" can be probed (%s)",
				  pattern, list_skipped(machine, matches, skipped));
	/* graph() adds those to as many functions as a probe takes. */
	if (usable - landmarks > PROBE_SITES) {
		diag_query(diag, NO_SPAN,
			   "\"%s\" matches %zu functions, and a probe takes at most %d", pattern,
			   usable, PROBE_SITES);
		return diag_hint(diag, "Narrow the pattern.");
	}
	if (skipped)
		sites->skipped = arena_printf(arena, "\"%s\" skips %zu of %zu functions (%s)",
					      pattern, skipped, matches->count,
					      list_skipped(machine, matches, skipped));
	LIST_EACH(match, *matches) {
		struct site site = *match;

		if (site.obstacle)
			continue;
		site.function = arena_printf(arena, "%s", site.function);
		site.module = arena_printf(arena, "%s", site.module);
		site.location = site.location ? arena_printf(arena, "%s", site.location) : NULL;
		LIST_PUSH(arena, *sites, site);
	}
	return true;
}
