#include "runtime/facts/text_experiments.h"

#include <string.h>
#include <sys/prctl.h>

#define FILLER "filler"

/* The event's priority is a small number, and so no address. */
static const struct fetch unreadable = {
	.origin = FETCH_FIELD, .name = "prio", .depth = 1, .from_user = true
};

static struct operand field_named(const char *name)
{
	return (struct operand){ .kind = OPERAND_FIELD, .name = name };
}

static struct fetch constant_text(const char *text)
{
	return (struct fetch){ .origin = FETCH_TEXT, .name = text };
}

static struct filter text_test(const char *field, const char *relation, const char *text)
{
	return (struct filter){ .kind = FILTER_COMPARE,
				.field = field,
				.relation = relation,
				.literal = value_text(text, strlen(text)) };
}

/* An event probe on the wait, whose strings are called s0, s1 and so on. */
static const char *define_strings(struct experiment *experiment, const struct fetch *fetches,
				  size_t count)
{
	struct arena *arena = &experiment->arena;
	struct field *fields = NEW_ARRAY(arena, struct field, count);
	struct event probe = { .class = EVENT_EPROBE };

	LIST_PUSH(arena, probe.sites, (struct probe_site){ .location = WAIT_DOTTED });
	for (size_t i = 0; i < count; i++) {
		fields[i] = (struct field){ .name = arena_printf(arena, "s%zu", i),
					    .layout = LAYOUT_DYNAMIC_TEXT,
					    .fetches = &fetches[i] };
		LIST_PUSH(arena, probe.fields, &fields[i]);
	}
	return experiment_define_probe(experiment, &probe);
}

static void count_if(struct experiment *experiment, const char *event, const struct filter *filter)
{
	struct trigger trigger = keyed_by(experiment, formula_of(field_named("common_pid")));

	trigger.filter = filter;
	experiment_add_trigger(experiment, event, &trigger);
}

/* Each synthetic record is written over the one before, so the last has leftovers of "long". */
bool text_keys_end(struct experiment *experiment)
{
	static const struct field array = { .name = "text", .layout = LAYOUT_CHARS, .size = 256 };
	static const char *const sent[] = { "brief", "long", "brief" };
	const struct fetch texts[] = { constant_text("a"),
				       constant_text("abcdefghijklmnopqrstuvwxyz") };
	struct arena *arena = &experiment->arena;
	struct trigger sender = keyed_by(experiment, formula_of(field_named("common_pid")));
	struct trigger receiver = keyed_by(experiment, formula_of(field_named(array.name)));
	const char *probe = define_strings(experiment, texts, ARRAY_SIZE(texts)), *event;
	struct action actions[ARRAY_SIZE(sent)];
	struct synthetic synthetic = { 0 };

	LIST_PUSH(arena, synthetic.fields, &array);
	event = experiment_define_synthetic(experiment, &synthetic);
	experiment_add_trigger(experiment, event, &receiver);
	LIST_PUSH(arena, sender.variables,
		  (struct variable){ "brief", formula_of(field_named("s0")) });
	LIST_PUSH(arena, sender.variables,
		  (struct variable){ "long", formula_of(field_named("s1")) });
	for (size_t i = 0; i < ARRAY_SIZE(sent); i++) {
		actions[i] =
			(struct action){ .handler = ON_MATCH,
					 .subject = arena_printf(arena, "%s.%s", experiment->prefix,
								 strchr(probe, '/') + 1),
					 .kind = ACTION_TRACE,
					 .synthetic = synthetic.name };
		LIST_PUSH(arena, actions[i].parameters,
			  (struct operand){ .kind = OPERAND_VARIABLE, .name = sent[i] });
		LIST_PUSH(arena, sender.actions, &actions[i]);
	}
	experiment_add_trigger(experiment, probe, &sender);
	fire_wait(1);
	return experiment_hist_has(experiment, event, "Hits: 3 Entries: 2 ");
}

bool common_comm_is_a_key(struct experiment *experiment)
{
	struct trigger trigger = keyed_by(experiment, formula_of(field_named("common_comm")));
	char name[TASK_NAME_BYTES] = "";

	experiment_add_trigger(experiment, WAIT, &trigger);
	experiment_needs(experiment, !prctl(PR_GET_NAME, name));
	fire_wait(2);
	return experiment_hist_has(experiment, WAIT, "{ common_comm: %.*s",
				   (int)strcspn(name, " \t\n\v\f\r"), name) &&
	       experiment_hist_has(experiment, WAIT, "Hits: 2 Entries: 1 ");
}

bool markers_match_globs(struct experiment *experiment)
{
	struct filter glob = text_test("buf", "~", "*a?c*");

	count_if(experiment, "ftrace/print", &glob);
	experiment_set(experiment, "options/markers", "1", NULL);
	experiment_set(experiment, "trace_marker", "abc", NULL);
	experiment_set(experiment, "trace_marker", "ac", NULL);
	return experiment_hist_has(experiment, "ftrace/print", "Hits: 1 ");
}

bool sentinels_show_failures(struct experiment *experiment)
{
	const struct fetch sentinel = { .origin = FETCH_FAILURE, .depth = 1 };
	const struct fetch fetches[] = { sentinel, unreadable,	      constant_text(FILLER),
					 sentinel, constant_text(""), constant_text(FILLER) };
	const char *probe = define_strings(experiment, fetches, ARRAY_SIZE(fetches));
	struct filter failed = text_test("s0", "==", FILLER), empty = text_test("s3", "==", "");
	struct filter both = { .kind = FILTER_ALL };

	LIST_PUSH(&experiment->arena, both.parts, &failed);
	LIST_PUSH(&experiment->arena, both.parts, &empty);
	count_if(experiment, probe, &both);
	fire_wait(1);
	return experiment_hist_has(experiment, probe, "Hits: 1 ");
}

bool unreadable_text_fails_filters(struct experiment *experiment)
{
	const char *probe = define_strings(experiment, &unreadable, 1);
	struct filter any = text_test("s0", "~", "*"), none = { .kind = FILTER_NOT };

	LIST_PUSH(&experiment->arena, none.parts, &any);
	count_if(experiment, probe, &none);
	fire_wait(1);
	return experiment_hist_has(experiment, probe, "Hits: 1 ");
}

/*
 * No harmless event has so deep a stack. But the kernel makes room in a key for one string and one
 * stack, so the longest key that it takes gives the depth away.
 */
bool stack_keys_are_deep(struct experiment *experiment)
{
	static const struct field fields[] = {
		{ .name = "text", .layout = LAYOUT_CHARS, .size = TEXT_KEY_BYTES + 1 },
		{ .name = "frames", .layout = LAYOUT_CHARS, .size = DEEP_STACK_FRAMES * 8 },
	};
	struct trigger trigger = { .size = TRIGGER_SMALLEST };
	struct synthetic synthetic = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		LIST_PUSH(&experiment->arena, synthetic.fields, &fields[i]);
		LIST_PUSH(&experiment->arena, trigger.keys,
			  formula_of(field_named(fields[i].name)));
	}
	experiment_add_trigger(experiment, experiment_define_synthetic(experiment, &synthetic),
			       &trigger);
	return true;
}
