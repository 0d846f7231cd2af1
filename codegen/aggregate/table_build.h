/* codegen/aggregate/table_build.h - what the files that make one aggregate table share. */
#ifndef CODEGEN_AGGREGATE_TABLE_BUILD_H
#define CODEGEN_AGGREGATE_TABLE_BUILD_H

#include "codegen/aggregate/table.h"

/* An entry is read back as a row of: the keys, hitcount, the sums, the maxima, the saved fields. */
struct table_build {
	struct aggregation *aggregation;
	struct builder *builder;
	struct arena *arena;
	struct event_triggers *triggers;
	const struct agg_table *agg_table;
	struct hist_trigger *hist;
	const struct expr **columns; /* each raw column that is a key, over an entry's row */
	const struct expr **saved;   /* the same, for those saved beside a maximum */
	const struct expr *saved_time;
	size_t hitcount; /* its column; the sums and the maxima follow */
};

/* The index of `kexpr`, or the count if it is not there. */
size_t kexprs_find(struct kexprs kexprs, const struct kexpr *kexpr);

/* Adds `kexpr` unless it is there. */
void kexprs_include(struct arena *arena, struct kexprs *kexprs, const struct kexpr *kexpr);

/* Column number `column` of an entry, which holds `kexpr`, or with NULL any number. */
const struct expr *entry_column(const struct table_build *build, size_t column,
				const struct kexpr *kexpr);

/* What the kernel maximizes for a minimum or a maximum. */
const struct kexpr *encoded_maximum(const struct aggregation *aggregation,
				    const struct partial_agg *partial_agg);

/* table_keys.c: whether one trigger can hold the keys. */
bool table_keys_fit(struct table_build *build);

/* table_keys.c: gives `hist` its keys, and fills `columns`. */
void table_add_keys(struct table_build *build);

/* table_read.c: how the finished table's entries are merged into groups. */
const struct partial *table_read_plan(const struct table_build *build);

#endif
