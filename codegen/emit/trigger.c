#include "codegen/emit/trigger.h"

#include <inttypes.h>
#include <string.h>

#include "base/escape.h"

static bool text_has(struct text text, char byte)
{
	return text.length && memchr(text.bytes, byte, text.length);
}

bool trigger_passes(const struct trigger *trigger, const struct variable *variable)
{
	LIST_EACH(action, trigger->actions) {
		if ((*action)->subject == variable->name)
			return true;
		LIST_EACH(parameter, (*action)->parameters)
			if (parameter->name == variable->name)
				return true;
	}
	return false;
}

bool filter_can_quote(struct text text)
{
	if (text.length >= TEXT_KEY_BYTES || (text_has(text, '"') && text_has(text, '\'')))
		return false;
	while (text.length) {
		uint32_t character;
		size_t length = utf8_decode(text, &character);

		if (!length || character_is_control(character))
			return false;
		text.bytes += length;
		text.length -= length;
	}
	return true;
}

static void write_comparison(const struct filter *filter, struct buffer *out)
{
	const struct value *literal = &filter->literal;

	buffer_printf(out, "%s %s ", filter->field, filter->relation);
	if (literal->type == TYPE_TEXT) {
		char quote = text_has(literal->text, '"') ? '\'' : '"';

		buffer_putc(out, quote);
		buffer_add(out, literal->text.bytes, literal->text.length);
		buffer_putc(out, quote);
	} else if (literal->type == TYPE_SIGNED) {
		buffer_printf(out, "%" PRId64, literal->integer);
	} else if (filter->relation[0] == '&' && literal->bits > 9) {
		buffer_printf(out, "%#" PRIx64, literal->bits);
	} else {
		buffer_printf(out, "%" PRIu64, literal->bits);
	}
}

void filter_write(const struct filter *filter, struct buffer *out)
{
	if (filter->kind == FILTER_COMPARE) {
		write_comparison(filter, out);
		return;
	}
	if (filter->kind == FILTER_NOT)
		buffer_putc(out, '!');
	LIST_EACH(part, filter->parts) {
		bool bracketed = filter->kind == FILTER_NOT ||
				 ((*part)->parts.count > 1 && (*part)->kind != filter->kind);

		if (part != filter->parts.items)
			buffer_puts(out, filter->kind == FILTER_ALL ? " && " : " || ");
		buffer_puts(out, bracketed ? "(" : "");
		filter_write(*part, out);
		buffer_puts(out, bracketed ? ")" : "");
	}
}

struct writer {
	struct buffer *out;
	bool reads_time;
};

static void write_operand(struct writer *writer, const struct operand *operand)
{
	static const char *const modifiers[] = {
		[MODIFIER_NONE] = "",
		[MODIFIER_HEX] = ".hex",
		[MODIFIER_SYM] = ".sym",
		[MODIFIER_SYM_OFFSET] = ".sym-offset",
		[MODIFIER_SYSCALL] = ".syscall",
		[MODIFIER_EXECNAME] = ".execname",
		[MODIFIER_LOG2] = ".log2",
		[MODIFIER_BUCKETS] = ".buckets=",
		[MODIFIER_USECS] = ".usecs",
	};

	if (operand->kind != OPERAND_CONSTANT) {
		buffer_printf(writer->out, "%s%s%s", operand->kind == OPERAND_VARIABLE ? "$" : "",
			      operand->name, modifiers[operand->modifier]);
		writer->reads_time |= !strcmp(operand->name, "common_timestamp");
	}
	if (operand->kind == OPERAND_CONSTANT || operand->modifier == MODIFIER_BUCKETS)
		buffer_printf(writer->out, "%" PRIu64, operand->constant);
}

static void write_formula(struct writer *writer, const struct formula *formula)
{
	for (size_t i = 0; i < formula->count; i++) {
		if (i)
			buffer_putc(writer->out, formula->operators[i - 1]);
		write_operand(writer, &formula->operands[i]);
	}
}

static void write_action(struct writer *writer, const struct action *action)
{
	static const char *const handlers[] = {
		[ON_MATCH] = "onmatch(",
		[ON_MAX] = "onmax($",
		[ON_CHANGE] = "onchange($",
	};
	static const char *const kinds[] = {
		[ACTION_TRACE] = "trace",
		[ACTION_SAVE] = "save",
		[ACTION_SNAPSHOT] = "snapshot",
	};

	buffer_printf(writer->out, ":%s%s).%s(%s", handlers[action->handler], action->subject,
		      kinds[action->kind], action->kind == ACTION_TRACE ? action->synthetic : "");
	LIST_EACH(parameter, action->parameters) {
		if (action->kind == ACTION_TRACE || parameter != action->parameters.items)
			buffer_putc(writer->out, ',');
		write_operand(writer, parameter);
	}
	buffer_putc(writer->out, ')');
}

bool trigger_write(const struct trigger *trigger, struct buffer *out)
{
	struct writer writer = { .out = out };

	LIST_EACH(key, trigger->keys) {
		buffer_puts(out, key == trigger->keys.items ? "hist:keys=" : ",");
		write_formula(&writer, key);
	}
	LIST_EACH(sum, trigger->sums) {
		buffer_puts(out, sum == trigger->sums.items ? ":vals=" : ",");
		write_operand(&writer, sum);
	}
	LIST_EACH(variable, trigger->variables) {
		buffer_printf(out, "%c%s=", variable == trigger->variables.items ? ':' : ',',
			      variable->name);
		write_formula(&writer, &variable->formula);
	}
	LIST_EACH(action, trigger->actions)
		write_action(&writer, *action);
	if (trigger->size)
		buffer_printf(out, ":size=%" PRIu32, trigger->size);
	if (writer.reads_time && trigger->clock)
		buffer_printf(out, ":clock=%s", trigger->clock);
	if (trigger->filter) {
		buffer_puts(out, " if ");
		filter_write(trigger->filter, out);
	}
	return writer.reads_time;
}

static void write_integer_type(const struct field *field, struct buffer *out)
{
	buffer_printf(out, "%c%u", field->stored_signed ? 's' : 'u', 8 * field->size);
}

static bool has_synthetic_type(const struct field *field)
{
	return !strcmp(field->declared, "pid_t") || !strcmp(field->declared, "gfp_t") ||
	       !strcmp(field->declared, "bool");
}

void synthetic_write(const struct synthetic *synthetic, struct buffer *out)
{
	buffer_printf(out, "s:%s", synthetic->name);
	LIST_EACH(each, synthetic->fields) {
		const struct field *field = *each;

		buffer_puts(out, each == synthetic->fields.items ? " " : "; ");
		if (field->kind == KIND_STACK) {
			buffer_printf(out, "unsigned long %s[]", field->name);
		} else if (synthetic->keeps_types && has_synthetic_type(field)) {
			buffer_printf(out, "%s %s", field->declared, field->name);
		} else if (field->layout == LAYOUT_INTEGER) {
			write_integer_type(field, out);
			buffer_printf(out, " %s", field->name);
		} else if (field->layout == LAYOUT_CHARS) {
			buffer_printf(out, "char %s[%u]", field->name, field->size);
		} else {
			buffer_printf(out, "char %s[]", field->name);
		}
	}
}

static void write_origin(const struct fetch *fetch, struct buffer *out)
{
	switch (fetch->origin) {
	case FETCH_ARGUMENT:
		buffer_printf(out, "$arg%" PRIu64, fetch->operand);
		break;
	case FETCH_REGISTER:
		buffer_printf(out, "%%%s", fetch->name + (fetch->name[0] == '%'));
		break;
	case FETCH_STACK:
		buffer_printf(out, "$stack%" PRIu64, fetch->operand);
		break;
	case FETCH_STACK_POINTER:
		buffer_puts(out, "$stack");
		break;
	case FETCH_RETURN_VALUE:
		buffer_puts(out, "$retval");
		break;
	case FETCH_CONSTANT:
		buffer_printf(out, "\\%" PRIu64, fetch->operand);
		break;
	case FETCH_FIELD:
		buffer_printf(out, "$%s", fetch->name);
		break;
	case FETCH_TASK_NAME:
		buffer_printf(out, "$%s", fetch->name ? fetch->name : "comm");
		break;
	case FETCH_TEXT:
		buffer_printf(out, "\\\"%s\"", fetch->name);
		break;
	case FETCH_VARIABLE:
		buffer_printf(out, "@%s", fetch->name);
		break;
	case FETCH_FAILURE:
		/* No user address is so high, so the kernel gives up without a page fault. */
		buffer_puts(out, "+u0(\\-1)");
		break;
	}
}

static void write_fetch(const struct field *field, const struct fetch *fetch, struct buffer *out)
{
	buffer_printf(out, " %s=", field->name);
	for (size_t i = fetch->depth; i > 0; i--) {
		int64_t offset = fetch->offsets[i - 1];
		bool is_user =
			fetch->from_user && i == fetch->depth && field->layout == LAYOUT_INTEGER;

		buffer_printf(out, "%c%s%" PRIu64 "(", offset < 0 ? '-' : '+', is_user ? "u" : "",
			      offset < 0 ? 0 - (uint64_t)offset : (uint64_t)offset);
	}
	write_origin(fetch, out);
	for (size_t i = 0; i < fetch->depth; i++)
		buffer_putc(out, ')');
	buffer_putc(out, ':');
	if (field->layout != LAYOUT_INTEGER)
		buffer_puts(out, fetch->from_user ? "ustring" : "string");
	else if (fetch->bit_width)
		buffer_printf(out, "b%u@%u/%u", fetch->bit_width, fetch->bit_offset,
			      8 * field->size);
	else
		write_integer_type(field, out);
}

void probe_write(const struct event *event, size_t site, struct buffer *out)
{
	/* By default only a few calls can be waiting to return; the rest are missed. */
	if (event->class == EVENT_KRETPROBE)
		buffer_puts(out, event->sites.count > 32 ? "r1024" : "r4096");
	else if (event->class == EVENT_URETPROBE)
		buffer_putc(out, 'r');
	else
		buffer_putc(out, event->class == EVENT_EPROBE ? 'e' : 'p');
	buffer_printf(out, ":%s/%s %s", event->system, event->name,
		      event->sites.items[site].location);
	LIST_EACH(field, event->fields)
		write_fetch(*field, &(*field)->fetches[site], out);
}
