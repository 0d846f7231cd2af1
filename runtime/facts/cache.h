/* runtime/facts/cache.h - keeps what experiments found, for this boot and this version of histql.
 */
#ifndef RUNTIME_FACTS_CACHE_H
#define RUNTIME_FACTS_CACHE_H

#include "catalog/facts.h"

/* Neither can fail: without the cache, the experiments run again. */
void fact_cache_read(enum truth found[FACTS]);
void fact_cache_add(enum fact fact, enum truth truth);

#endif
