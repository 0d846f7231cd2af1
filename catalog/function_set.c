#include "catalog/function_set.h"

#include <fnmatch.h>
#include <string.h>

#define BLANKS " \t\r\n"
#define WILDCARDS "*?["

static struct function_pattern pattern_of(struct arena *arena, const char *written)
{
	struct function_pattern pattern = { .written = written, .glob = written };
	const char *colon = strchr(written, ':');
	char *module;

	if (!colon)
		return pattern;
	module = arena_text(arena, written, (size_t)(colon - written));
	/* modprobe takes a dash where the kernel has an underscore. */
	for (char *dash; !strpbrk(module, WILDCARDS) && (dash = strchr(module, '-'));)
		*dash = '_';
	pattern.module = module;
	pattern.glob = colon + 1;
	return pattern;
}

bool function_set_add(struct arena *arena, struct function_set *set, const char *list,
		      struct diag *diag)
{
	bool is_list = strchr(list, ',');

	for (const char *rest = list;; rest++) {
		const char *item = rest + (is_list ? strspn(rest, BLANKS) : 0);
		size_t length = strcspn(item, ",");

		rest = item + length;
		while (is_list && length && strchr(BLANKS, item[length - 1]))
			length--;
		if (is_list && !length)
			return diag_query(diag, NO_SPAN, "a list of functions has an empty item");
		/* It is tried on every function, at every place in its name. */
		if (length > TEXT_KEY_BYTES && strcspn(item, WILDCARDS) < length)
			return diag_query(diag, NO_SPAN,
					  "a pattern of functions cannot be longer than %d bytes",
					  TEXT_KEY_BYTES);
		if (set->count == MOST_FUNCTION_PATTERNS)
			return diag_query(diag, NO_SPAN, "a list of functions can have %d items",
					  MOST_FUNCTION_PATTERNS);
		LIST_PUSH(arena, *set, pattern_of(arena, arena_text(arena, item, length)));
		if (!*rest)
			return true;
	}
}

bool function_pattern_matches(const struct function_pattern *pattern, const char *name,
			      const char *module)
{
	/* Most of a kernel's 100,000 names fail at the first letter. */
	if (pattern->glob[0] != name[0] && !strchr(WILDCARDS, pattern->glob[0]))
		return false;
	return !fnmatch(pattern->glob, name, FNM_NOESCAPE) &&
	       (!pattern->module || !module ||
		!fnmatch(pattern->module, *module ? module : "vmlinux", FNM_NOESCAPE));
}

const struct function_pattern *function_set_find(struct function_set set, const char *name,
						 const char *module)
{
	LIST_EACH(pattern, set)
		if (function_pattern_matches(pattern, name, module))
			return pattern;
	return NULL;
}
