/* runtime/facts/finder.h - answers a live catalog's questions, from the cache or by experiment. */
#ifndef RUNTIME_FACTS_FINDER_H
#define RUNTIME_FACTS_FINDER_H

#include "catalog/facts.h"

struct live_finder {
	struct fact_finder finder;
	const char *tracefs;
	bool has_read_cache;
	enum truth found[FACTS];
	bool was_tried[FACTS]; /* so that an answer stays the same, also if it is unknown */
};

/* Touches nothing until it is asked, and needs no closing. `tracefs` outlives it. */
struct fact_finder *live_finder_init(struct live_finder *live, const char *tracefs);

#endif
