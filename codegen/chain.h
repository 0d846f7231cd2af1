/* codegen/chain.h - gets each value to the trigger that needs it, as a field or in variables. */
#ifndef CODEGEN_CHAIN_H
#define CODEGEN_CHAIN_H

#include "codegen/builder.h"

/* The bits of common_flags that say "in an interrupt": hard, soft, or not maskable. */
enum {
	INTERRUPT_FLAGS = 0x58,
	HARD_INTERRUPT_FLAGS = 0x48,
};

/* On the table's own event, or with `probed`, on an event probe. Not yet part of the program. */
struct chain *chain_new(struct builder *builder, size_t table, bool probed);

/* Makes it part of the program, after the chain that was added last. */
struct chain *chain_add(struct chain *chain);

/* Makes `feeder` fire a new synthetic event, and returns a chain on it, not yet added. */
struct chain *chain_relay(struct chain *feeder, enum place place, const char *role);

/* Tells apart the CPUs, and with `nests` the interrupts on one. `packable` keeps it small. */
const struct term *chain_lane(struct chain *chain, bool packable);

/* Keys the chain so that nothing else can be using the same entry. */
void chain_key_privately(struct chain *chain);

/* A new trigger that runs for the events that pass `when`. It has no key yet. */
struct stage *chain_stage(struct chain *chain, const struct test *when, const char *purpose);

/* The same with the chain's key. */
struct stage *chain_keyed_stage(struct chain *chain, const struct test *when, const char *purpose);
struct stage *chain_last(struct chain *chain);

/* The field that holds `term` on the chain's event, made if it can be; or NULL. */
const struct field *chain_field(struct chain *chain, const struct term *term);

/* Whether `term` can be a key with no help from variables. */
bool chain_can_key(const struct chain *chain, const struct term *term);

/* Whether `term` is a field or a start's variable, and needs no arithmetic here. */
bool chain_has_operand(const struct chain *chain, const struct term *term);

/* Whether only a probe has `leaf`. */
bool leaf_needs_probe(const struct leaf *leaf);

void stage_add_key(struct chain *chain, struct stage *stage, const struct term *term);
struct held stage_operand(struct chain *chain, struct stage *stage, const struct term *term);

/* A variable of `stage` itself. Its type is wide enough for the value. */
struct held stage_define(struct chain *chain, struct stage *stage, const struct term *term,
			 const char *hint);

/* Adds a field called `name` to the chain's synthetic event. */
const struct field *chain_carry(struct chain *chain, const struct term *term, const char *name);

/* Makes `stage` use up the variable `name`, and run only if that was set. */
void stage_consume(struct builder *builder, struct stage *stage, const char *name);

/* Makes every keyed stage depend on the start. Nothing may be asked of the chain afterwards. */
void chain_close(struct chain *chain);

const char *term_hint(const struct term *term);

/* codegen/chain_filter.c */

/* Whether a filter on the table's own event, or its event probe, can make this test. */
bool table_can_test(const struct test *test, size_t table);

/* Those AND-terms of `test` that the table's own event can make. An event probe's take no text. */
const struct test *test_relaxed(struct arena *arena, const struct test *test, size_t table,
				bool for_probe);

/* NULL for a test that is always true. */
const struct filter *chain_filter(struct chain *chain, const struct test *test);

/* The test's AND-terms. */
struct tests test_terms(struct arena *arena, const struct test *test);

#endif
