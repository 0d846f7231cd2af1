#include "codegen/probe.h"

#include <string.h>

bool event_takes_probe(const struct event *event)
{
	LIST_EACH(field, event->fields)
		if (field_has_trait(event, *field, TRAIT_PROBE_SITE))
			return false;
	return true;
}

static void describe_probe(struct builder *builder, struct probe_use *probe)
{
	const struct event *source = probe->source;
	struct event *event = &probe->event;
	bool returns = source->class == EVENT_KRETPROBE || source->class == EVENT_URETPROBE;
	const char *role = returns ? "return" : "entry";

	event->system = builder->options->prefix;
	event->class = event_is_probe(source) ? source->class : EVENT_EPROBE;
	event->sites = source->sites;
	if (event->class == EVENT_EPROBE) {
		struct probe_site site = { .location = arena_printf(builder->arena, "%s.%s",
								    source->system, source->name) };

		LIST_PUSH(builder->arena, event->sites, site);
		builder_require(builder, FACT_EVENT_PROBES);
		if (!event_takes_probe(source))
			refuse(&builder->lowering, NO_SPAN,
			       "%s is a probe, and the kernel cannot add comm or a string to one",
			       source->name);
		role = "fetch";
	}
	/* kprobe_profile lists misses by name alone, so the name needs the prefix too. */
	event->name = arena_printf(builder->arena, "%s_%s%zu", event->system, role,
				   builder->probes.count + 1);
	if (event->class == EVENT_KPROBE || event->class == EVENT_KRETPROBE) {
		builder_require(builder, FACT_KPROBES);
		LIST_PUSH(builder->arena, builder->program.kprobes, event->name);
	} else if (event->class != EVENT_EPROBE) {
		builder_require(builder, FACT_UPROBES);
		LIST_PUSH(builder->arena, builder->program.probed_files, source->sites.items->file);
	}
}

struct probe_use *builder_probe(struct builder *builder, const struct event *event)
{
	struct probe_use *probe;

	LIST_EACH(known, builder->probes)
		if ((*known)->source == event && event_is_probe(event))
			return *known;
	probe = NEW(builder->arena, struct probe_use);
	probe->source = event;
	describe_probe(builder, probe);
	LIST_PUSH(builder->arena, builder->probes, probe);
	return probe;
}

const char *task_name_on(struct builder *builder, const struct event *event, const char *usual)
{
	const char *other = strcmp(usual, "comm") ? "comm" : "COMM";

	if (!event_field(event, usual) ||
	    fact_holds(&builder->catalog->facts, FACT_COMM_MEANS_TASK))
		return usual;
	if (event_field(event, other))
		refuse(&builder->lowering, NO_SPAN,
		       "the fields comm and COMM of %s hide the task's name", event->name);
	return other;
}

static struct fetch fetch_of(const struct leaf *leaf, size_t site)
{
	struct fetch fetch = { .origin = FETCH_TASK_NAME };

	if (!leaf->field)
		return fetch;
	if (leaf->field->fetches)
		fetch = leaf->field->fetches[site];
	else
		fetch = (struct fetch){ .origin = FETCH_FIELD, .name = leaf->field->name };
	if (leaf->reading != READ_FIELD && fetch.depth < FETCH_DEPTH) {
		fetch.offsets[fetch.depth++] = 0;
		fetch.from_user = leaf->reading == READ_USER_TEXT;
	}
	return fetch;
}

bool fetch_reads_char_pointer(const struct event *event, const struct field *field)
{
	if (field && field->fetches)
		field = field->fetches->origin == FETCH_FIELD
				? event_field(event, field->fetches->name)
				: NULL;
	return field && field->layout == LAYOUT_INTEGER && field->declared &&
	       strstr(field->declared, "char") && strchr(field->declared, '*');
}

const struct field *probe_field(struct builder *builder, struct probe_use *probe,
				const struct leaf *leaf)
{
	struct fetch *fetches = NEW_ARRAY(builder->arena, struct fetch, probe->event.sites.count);
	struct field *field = NEW(builder->arena, struct field);

	for (size_t i = 0; i < probe->origins.count; i++)
		if (probe->origins.items[i].reading == leaf->reading &&
		    probe->origins.items[i].field == leaf->field)
			return probe->event.fields.items[i];
	if (leaf->type == TYPE_TEXT)
		*field = (struct field){ .layout = LAYOUT_DYNAMIC_TEXT,
					 .size = 4,
					 .kind = KIND_TEXT };
	else
		*field = *leaf->field;
	if (probe->event.class == EVENT_EPROBE && field->size > sizeof(uint32_t))
		builder_require(builder, FACT_WIDE_EVENT_PROBES);
	if (probe->event.class == EVENT_EPROBE &&
	    fetch_reads_char_pointer(probe->source, leaf->field))
		builder_require(builder, FACT_EVENT_PROBE_POINTERS);
	field->name = builder_name(builder, leaf->field ? leaf->field->name : "comm");
	field->declared = "";
	for (size_t site = 0; site < probe->event.sites.count; site++)
		fetches[site] = fetch_of(leaf, site);
	if (!leaf->field && probe->event.class == EVENT_EPROBE)
		fetches[0].name = task_name_on(builder, probe->source, "comm");
	field->fetches = fetches;
	LIST_PUSH(builder->arena, probe->origins, *leaf);
	LIST_PUSH(builder->arena, probe->event.fields, field);
	return field;
}

size_t probe_long_strings(const struct probe_use *probe)
{
	size_t count = 0;

	LIST_EACH(field, probe->event.fields) {
		enum fetch_origin origin = (*field)->fetches->origin;

		count += (*field)->layout == LAYOUT_DYNAMIC_TEXT && origin != FETCH_TASK_NAME &&
			 origin != FETCH_TEXT && origin != FETCH_FAILURE;
	}
	return count;
}

bool leaf_needs_probe(const struct leaf *leaf)
{
	return leaf->reading == READ_COMM || leaf->reading == READ_KERNEL_TEXT ||
	       leaf->reading == READ_USER_TEXT || field_needs_probe(leaf->event, leaf->field);
}
