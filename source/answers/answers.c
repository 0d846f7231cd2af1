/* source/answers/answers.c - each operation notes what the live catalog said, or recalls that. */
#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "source/answers/coding.h"

enum {
	LONGEST_FUNCTION = 64 /* in the name of an event */
};

/* Sets the question that note() and recall() are about. */
#define ASK(answers, ...)                                                                          \
	((answers)->question.length = 0, buffer_printf(&(answers)->question, __VA_ARGS__))

static bool is_live(const struct answers *answers)
{
	return answers->live.ops;
}

static struct known_answer *find_known(struct answers *answers, struct text question)
{
	struct known_answer *known;

	HASH_FIND(hh, answers->known, question.bytes, question.length, known);
	return known;
}

/* Zeros if there is none. */
static struct answer recall(struct answers *answers)
{
	struct known_answer *known =
		answers->question.failed ? NULL
					 : find_known(answers, buffer_contents(&answers->question));

	return known ? known->answer : (struct answer){ 0 };
}

/* Writes it or reads it, and keeps it in place of any older one. */
static void add_answer(struct answers *answers, const char *question, struct answer answer)
{
	struct known_answer *known;

	code_answer(answers, &question, &answer);
	known = find_known(answers, text_of(question));
	if (!known) {
		known = NEW(&answers->arena, struct known_answer);
		HASH_ADD_KEYPTR(hh, answers->known, question, strlen(question), known);
		if (!known->hh.tbl)
			longjmp(answers->exhausted, 1);
	}
	known->answer = answer;
}

/* A failure is remembered, as the text may be half written. */
static void note(struct answers *answers, struct answer answer)
{
	struct text question = buffer_contents(&answers->question);
	const struct known_answer *known;

	answers->text.failed |= answers->question.failed;
	if (answers->text.failed)
		return;
	known = find_known(answers, question);
	/* A program may have been rebuilt. */
	if (known && known->answer.probe == answer.probe && known->answer.column == answer.column &&
	    known->answer.number == answer.number)
		return;
	if (setjmp(answers->exhausted))
		answers->text.failed = true;
	else
		add_answer(answers, arena_text(&answers->arena, question.bytes, question.length),
			   answer);
}

static bool not_recorded(const struct answers *answers, const char *what, struct diag *diag)
{
	if (answers->question.failed)
		return diag_no_memory(diag);
	diag_query(diag, NO_SPAN, "the file holds only the %s that its own query read", what);
	return diag_hint(diag, "SHOW TABLES lists its events.");
}

static const struct probe *find_probe(struct catalog *catalog, const struct probe_request *request,
				      struct diag *diag)
{
	struct answers *answers = catalog->answers;
	const struct probe *probe;

	ASK(answers, "probe %d %d %s %s", request->class, request->is_static,
	    request->file ? request->file : "", request->functions);
	probe = is_live(answers) ? answers->live.probe_ops->find(catalog, request, diag)
				 : recall(answers).probe;
	if (probe && is_live(answers))
		note(answers, (struct answer){ .probe = probe });
	else if (!probe && !is_live(answers))
		not_recorded(answers, "probes", diag);
	return probe;
}

/* `live` is what a live catalog said. */
static const struct probe_column *settle(struct answers *answers, const struct probe_column *live,
					 uint64_t number, struct diag *diag)
{
	const struct probe_column *column = is_live(answers) ? live : recall(answers).column;

	if (live)
		note(answers, (struct answer){ .column = live, .number = number });
	else if (!column && !is_live(answers))
		not_recorded(answers, "memory", diag);
	return column;
}

#define LIVE(answers, operation, ...)                                                              \
	(is_live(answers) ? (answers)->live.probe_ops->operation(__VA_ARGS__) : NULL)

static const struct probe_column *find_step(struct catalog *catalog,
					    const struct probe_column *column,
					    const struct probe_step *step, struct diag *diag)
{
	struct answers *answers = catalog->answers;

	ASK(answers, "step %zu %d %" PRId32 " %s %u %s", shared_number(&answers->columns, column),
	    step->kind, step->number, step->member ? step->member : "", step->type.stars,
	    step->type.base ? step->type.base : "");
	return settle(answers, LIVE(answers, step, catalog, column, step, diag), 0, diag);
}

static const struct probe_column *find_field(struct catalog *catalog, const struct event *event,
					     const struct field *field, struct diag *diag)
{
	struct answers *answers = catalog->answers;

	ASK(answers, "field %s.%s %s", event->system, event->name, field->name);
	return settle(answers, LIVE(answers, field, catalog, event, field, diag), 0, diag);
}

/* From 1; or 0 for an event that is no probe's. */
static size_t probe_number(const struct answers *answers, const struct event *event)
{
	for (size_t i = 0; i < answers->probes.count; i++)
		if (((const struct probe *)answers->probes.items[i])->event == event)
			return i + 1;
	return 0;
}

static const struct probe_column *find_variable(struct catalog *catalog, const struct event *event,
						const char *name, struct type_name *type,
						struct diag *diag)
{
	struct answers *answers = catalog->answers;
	const struct probe_column *column;

	ASK(answers, "variable %zu %s.%s %s %u %s", probe_number(answers, event),
	    event->system ? event->system : "", event->name, name, type->stars,
	    type->base ? type->base : "");
	column = LIVE(answers, variable, catalog, event, name, type, diag);
	if (!is_live(answers) && recall(answers).number)
		type->base = NULL;
	return settle(answers, column, !type->base, diag);
}

static const struct probe_column *find_text(struct catalog *catalog,
					    const struct probe_column *column, bool from_user,
					    struct diag *diag)
{
	struct answers *answers = catalog->answers;

	ASK(answers, "text %zu %d", shared_number(&answers->columns, column), from_user);
	return settle(answers, LIVE(answers, text, catalog, column, from_user, diag), 0, diag);
}

static const struct probe_column *find_address(struct catalog *catalog,
					       const struct probe_column *column, struct diag *diag)
{
	struct answers *answers = catalog->answers;
	const struct probe_column *address;

	ASK(answers, "address %zu", shared_number(&answers->columns, column));
	address = settle(answers, LIVE(answers, address, catalog, column, diag), 0, diag);
	if (!address || is_live(answers) ||
	    (type_is_integer(address->type) && address->part_count - 1 < 2))
		return address;
	not_recorded(answers, "memory", diag);
	return NULL;
}

static bool list_functions(struct catalog *catalog, const struct probe_request *request,
			   bool with_signatures, struct probe_functions *functions,
			   struct diag *diag)
{
	const struct answers *answers = catalog->answers;

	return is_live(answers) ? answers->live.probe_ops->list(catalog, request, with_signatures,
								functions, diag)
				: not_recorded(answers, "probes", diag);
}

static bool describe_type(struct catalog *catalog, const char *name, struct type_members *members,
			  struct diag *diag)
{
	const struct answers *answers = catalog->answers;

	if (!is_live(answers))
		return diag_query(diag, NO_SPAN, "a recording does not hold the kernel's types");
	return answers->live.probe_ops->describe(catalog, name, members, diag);
}

static void settle_aliases(struct answers *answers, struct function_set set)
{
	LIST_EACH(pattern, set) {
		struct answer answer;

		ASK(answers, "alias %s", pattern->written);
		answer = recall(answers);
		if (is_live(answers) && pattern->alias) {
			note(answers,
			     (struct answer){ .name = pattern->glob, .alias = pattern->alias });
		} else if (!is_live(answers) && answer.name && answer.alias) {
			pattern->glob = answer.name;
			pattern->alias = answer.alias;
		}
	}
}

static bool has_traced_calls(struct catalog *file)
{
	struct diag ignored[2] = { 0 };

	return file->ops->find_event(file, "ftrace", "function", &ignored[0]) ||
	       file->ops->find_event(file, "ftrace", "funcgraph_entry", &ignored[1]);
}

static void settle_count(struct answers *answers, size_t *count)
{
	if (is_live(answers))
		note(answers, (struct answer){ .number = *count });
	else
		*count = (uint32_t)recall(answers).number;
}

/* Other patterns than the run's own can match the records of its tracer, but no probe. */
static bool count_functions(struct catalog *catalog, struct function_set set,
			    struct traceable *traceable, struct diag *diag)
{
	struct answers *answers = catalog->answers;

	if (is_live(answers) && !answers->live.traceable_ops->count(catalog, set, traceable, diag))
		return false;
	settle_aliases(answers, set);
	ASK(answers, "count");
	LIST_EACH(pattern, set)
		buffer_printf(&answers->question, " %s", pattern->written);
	settle_count(answers, &traceable->count);
	if (!is_live(answers) && !traceable->count) {
		if (!has_traced_calls(catalog))
			return not_recorded(answers, "functions", diag);
		traceable->count = PROBE_SITES + 1;
	}
	for (enum landmark landmark = 0; landmark < LANDMARKS; landmark++) {
		buffer_printf(&answers->question, " +%s", landmark_glob(landmark));
		settle_count(answers, &traceable->landmarks[landmark]);
	}
	return !answers->question.failed || diag_no_memory(diag);
}

static bool find_signature(struct catalog *catalog, const char *module, const char *function,
			   struct signature *signature, struct diag *diag)
{
	struct answers *answers = catalog->answers;

	ASK(answers, "signature %s %s", module, function);
	if (!is_live(answers)) {
		const struct signature *known = recall(answers).signature;

		if (known)
			*signature = *known;
		return !answers->question.failed || diag_no_memory(diag);
	}
	if (!answers->live.traceable_ops->find_signature(catalog, module, function, signature,
							 diag))
		return false;
	if (signature->is_known)
		note(answers, (struct answer){ .signature = signature });
	return true;
}

static bool find_return_step(struct catalog *catalog, bool in_program, unsigned *bytes)
{
	struct answers *answers = catalog->answers;

	ASK(answers, "return %d", in_program);
	if (is_live(answers)) {
		if (!answers->live.traceable_ops->find_return_step(catalog, in_program, bytes))
			return false;
		note(answers, (struct answer){ .number = *bytes + 1 });
		return true;
	}
	*bytes = (uint8_t)(recall(answers).number - 1);
	return recall(answers).number;
}

static void add_user_name(struct catalog *catalog, uint64_t uid, struct buffer *out,
			  struct diag *diag)
{
	struct answers *answers = catalog->answers;
	size_t start = out->length;
	const char *name;

	ASK(answers, "user %" PRIu64, uid);
	if (!is_live(answers)) {
		name = recall(answers).name;
		buffer_puts(out, name ? name : "");
		out->failed |= answers->question.failed;
		return;
	}
	answers->live.ops->add_user_name(catalog, uid, out, diag);
	name = buffer_text(out);
	if (!out->failed)
		note(answers, (struct answer){ .name = name + start });
}

static struct answers *attach(struct catalog *catalog, struct diag *diag)
{
	static const struct probe_ops probe_ops = {
		.find = find_probe,
		.step = find_step,
		.field = find_field,
		.variable = find_variable,
		.text = find_text,
		.address = find_address,
		.list = list_functions,
		.describe = describe_type,
	};
	static const struct traceable_ops traceable_ops = { count_functions, find_signature,
							    find_return_step };
	struct answers *answers = calloc(1, sizeof(*answers));

	if (!answers) {
		diag_no_memory(diag);
		return NULL;
	}
	answers->arena.exhausted = &answers->exhausted;
	answers->ops = *catalog->ops;
	answers->ops.add_user_name = add_user_name;
	catalog->ops = &answers->ops;
	catalog->probe_ops = &probe_ops;
	catalog->traceable_ops = &traceable_ops;
	return catalog->answers = answers;
}

bool answers_listen(struct catalog *live, struct diag *diag)
{
	const struct catalog before = *live;

	if (live->answers)
		return true;
	if (!attach(live, diag))
		return false;
	live->answers->live = before;
	ASK(live->answers, "64-bit");
	note(live->answers, (struct answer){ .number = live->facts.is_64_bit });
	return true;
}

bool answers_note_facts(struct catalog *live, const bool asked[FACTS], struct diag *diag)
{
	for (enum fact fact = 0; fact < FACTS; fact++) {
		if (!asked[fact])
			continue;
		ASK(live->answers, "fact %s", fact_info(fact)->name);
		note(live->answers,
		     (struct answer){ .number = 1 + fact_holds(&live->facts, fact) });
	}
	return !live->answers->text.failed || diag_no_memory(diag);
}

bool answers_text(struct answers *answers, struct text *text, struct diag *diag)
{
	*text = buffer_contents(&answers->text);
	return !answers->text.failed || diag_no_memory(diag);
}

static bool read_all(struct answers *answers, struct diag *diag)
{
	if (setjmp(answers->exhausted))
		return diag_no_memory(diag);
	while (answers->rest.length && *answers->rest.bytes && !answers->is_damaged)
		add_answer(answers, NULL, (struct answer){ 0 });
	return !answers->is_damaged;
}

bool answers_read(struct catalog *file, struct text text, struct diag *diag)
{
	struct answers *answers = attach(file, diag);

	if (!answers)
		return false;
	answers->is_reading = true;
	answers->rest = text;
	if (!read_all(answers, diag))
		return false;
	ASK(answers, "64-bit");
	file->facts.is_64_bit = recall(answers).number;
	for (enum fact fact = 0; fact < FACTS; fact++) {
		ASK(answers, "fact %s", fact_info(fact)->name);
		if (recall(answers).number)
			file->facts.forced[fact] = truth_of(recall(answers).number > 1);
	}
	return !answers->question.failed || diag_no_memory(diag);
}

void answers_free(struct answers *answers)
{
	if (!answers)
		return;
	HASH_CLEAR(hh, answers->known);
	buffer_free(&answers->question);
	buffer_free(&answers->text);
	arena_free(&answers->arena);
	free(answers);
}

void answers_name_event(const struct answers *answers, const struct event *event,
			struct buffer *out)
{
	bool returns = event->class == EVENT_KRETPROBE || event->class == EVENT_URETPROBE;
	const char *function = event->sites.count == 1 ? event->sites.items->function : "functions";

	if (event->class == EVENT_SAMPLE) {
		buffer_printf(out, "profile_%u", event->hz);
		return;
	}
	buffer_printf(out, "%s%zu_", returns ? "return" : "entry", probe_number(answers, event));
	for (size_t i = 0; function[i] && i < LONGEST_FUNCTION; i++)
		buffer_putc(out, isascii(function[i]) && isalnum(function[i]) ? function[i] : '_');
}
