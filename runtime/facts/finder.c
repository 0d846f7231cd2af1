#include "runtime/facts/finder.h"

#include "runtime/facts/cache.h"
#include "runtime/facts/compat.h"
#include "runtime/facts/experiments.h"

static enum truth find(struct fact_finder *finder, enum fact fact)
{
	struct live_finder *live = (struct live_finder *)finder;

	if (compat_fact_is_moot(fact))
		return TRUTH_UNKNOWN;
	if (!live->has_read_cache)
		fact_cache_read(live->found);
	live->has_read_cache = true;
	if (live->found[fact] == TRUTH_UNKNOWN && !live->was_tried[fact] && !finder->only_recalls) {
		/* The next installation removes what is left, or says that it cannot. */
		struct diag ignored = { 0 };

		live->was_tried[fact] = true;
		live->found[fact] = fact_try(live->tracefs, fact, &ignored);
		fact_cache_add(fact, live->found[fact]);
	}
	return live->found[fact];
}

struct fact_finder *live_finder_init(struct live_finder *live, const char *tracefs)
{
	*live = (struct live_finder){ .finder.find = find, .tracefs = tracefs };
	return &live->finder;
}
