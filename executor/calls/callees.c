#include "executor/calls/callees.h"

#include <inttypes.h>
#include <string.h>

#include "catalog/traits.h"

enum {
	HIGHEST_ERROR = 4095
};

static void callee_release(struct map_entry *entry)
{
	buffer_free(&((struct callee *)entry)->name);
	buffer_free(&((struct callee *)entry)->module);
}

struct callees callees_new(struct context *context, const struct call_spec *spec)
{
	return (struct callees){
		spec,
		context,
		{ .key_width = 1, .entry_size = sizeof(struct callee), .release = callee_release }
	};
}

/* `name` holds a frame, as in name+0x4/0xd0 [module]. Moves the module out, and drops the rest. */
static void split_frame(struct callee *callee)
{
	const char *frame = buffer_text(&callee->name), *module = strstr(frame, " [");

	if (module)
		buffer_add(&callee->module, module + 2, strcspn(module + 2, "]"));
	callee->name.length = strcspn(frame, "+ ");
}

static void learn(struct callees *callees, struct callee *callee, const struct value *function)
{
	struct catalog *catalog = callees->context->options.catalog;
	const struct function_pattern *root, *member, *match;
	const char *name, *module;

	if (function->type == TYPE_TEXT)
		buffer_add(&callee->name, function->text.bytes, function->text.length);
	else if (type_is_integer(function->type))
		catalog->ops->add_frame(catalog, function->bits, &callee->name,
					callees->context->diag);
	split_frame(callee);
	name = buffer_text(&callee->name);
	module = buffer_text(&callee->module);
	root = function_set_find(callees->spec->roots, name, module);
	member = function_set_find(callees->spec->members, name, module);
	callee->is_root = root;
	callee->is_member = root || member;
	callee->serves_interrupt = function_serves_interrupt(name);
	callee->ends_task = !strcmp(name, LAST_FUNCTION_OF_TASK);
	match = root ? root : member;
	if (match && match->alias) {
		callee->name.length = 0;
		buffer_puts(&callee->name, match->alias);
	}
}

struct callee *callees_find(struct callees *callees, const struct value *function)
{
	struct context *context = callees->context;
	uint64_t hash = hash_add(0, function);
	struct callee *callee = (struct callee *)map_find(&callees->known, hash, function);

	if (callee)
		return callee;
	callee = (struct callee *)map_add(&callees->known, hash, function);
	if (callee)
		learn(callees, callee, function);
	if (!callee || callee->name.failed || callee->module.failed)
		context_no_memory(context);
	context->failed |= context->diag->failure != FAILURE_NONE;
	return context->failed ? NULL : callee;
}

static const struct signature *signature_of(struct callees *callees, struct callee *callee)
{
	struct context *context = callees->context;
	struct catalog *catalog = context->options.catalog;

	if (!callee->has_signature && catalog->traceable_ops)
		context->failed |= !catalog->traceable_ops->find_signature(
			catalog, buffer_text(&callee->module), buffer_text(&callee->name),
			&callee->signature, context->diag);
	callee->has_signature = true;
	return &callee->signature;
}

static void add_word(const struct word_type *type, uint64_t word, struct buffer *out)
{
	uint64_t bits = bits_narrow(word, type->size, type->is_signed);

	if (type->is_signed)
		buffer_printf(out, "%" PRId64, (int64_t)bits);
	else if (type->is_pointer || bits > UINT32_MAX)
		buffer_printf(out, "0x%" PRIx64, bits);
	else
		buffer_printf(out, "%" PRIu64, bits);
}

void callee_add_arguments(struct callees *callees, struct callee *callee, const uint64_t *words,
			  struct buffer *out)
{
	static const struct word_type plain = { .name = "", .size = sizeof(uint64_t) };
	const struct signature *signature = signature_of(callees, callee);
	size_t count = signature->is_known ? signature->argument_count : PROBE_ARGUMENTS;

	for (size_t i = 0; i < count; i++) {
		const struct word_type *type =
			signature->is_known ? &signature->arguments[i] : &plain;

		buffer_puts(out, i ? ", " : "");
		if (type->name[0])
			buffer_printf(out, "%s=", type->name);
		else
			buffer_printf(out, "arg%zu=", i + 1);
		add_word(type, words[i], out);
	}
}

struct value callee_result(struct callees *callees, struct callee *callee, uint64_t word)
{
	const struct signature *signature = signature_of(callees, callee);
	const struct word_type *type = &signature->result;

	if (signature->is_known && !type->size)
		return VALUE_NULL;
	/* A pointer keeps its sign, so that one which stands for an error is that error. */
	if (signature->is_known)
		word = bits_narrow(word, type->size, type->is_signed || type->is_pointer);
	else if (word <= UINT32_MAX && word > UINT32_MAX - HIGHEST_ERROR)
		word = bits_narrow(word, sizeof(int32_t), true);
	return value_integer(TYPE_SIGNED, word);
}
