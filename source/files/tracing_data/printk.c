/*
 * source/files/tracing_data/printk.c - the text behind a record's pointers, by the file's strings.
 *
 * trace_printk() records the address of its format, and the arguments one after the other: a number
 * aligned to its size but at most to 4, and a string in place, with its NUL. A %p that follows its
 * pointer, such as %pI4, is such a string.
 */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "source/file.h"
#include "source/files/tracing_data/tracing_data.h"

enum {
	WIDEST = 256,
	LONGEST_MESSAGE = 1 << 16,
};

static const char message_name[] = "text";

struct arguments {
	struct tracing_data *data;
	struct record record;
	size_t at;
	bool ran_out;
};

struct conversion {
	char flags[sizeof("-+ #0")];
	int width, precision;
	unsigned size;
};

const struct event *printk_with_message(struct arena *arena, const struct event *event)
{
	const struct field *pointer =
		event_field(event, strcmp(event->name, "bputs") != 0 ? "fmt" : "str");
	struct field *message;
	struct event *copy;

	if (strcmp(event->system, "ftrace") != 0 || !pointer || pointer->layout != LAYOUT_INTEGER)
		return event;
	message = arena_copy(arena, pointer, sizeof(*pointer));
	message->name = message_name;
	message->kind = KIND_TEXT;
	message->pointee = POINTEE_KERNEL_TEXT;
	/* It takes the arguments, if there are any, from after the pointer. */
	message->element_size = event_field(event, "buf") != NULL;
	copy = arena_copy(arena, event, sizeof(*event));
	LIST_PUSH(arena, copy->fields, message);
	return copy;
}

static uint64_t take_number(struct arguments *args, unsigned size, bool is_signed)
{
	size_t alignment = size < sizeof(uint32_t) ? size : sizeof(uint32_t);
	struct field field = { .offset = (unsigned)((args->at + alignment - 1) & ~(alignment - 1)),
			       .size = size,
			       .stored_signed = is_signed };
	uint64_t bits = 0;

	args->ran_out |= !record_integer(&args->record, &field, true, &bits);
	args->at = field.offset + size;
	return bits;
}

static const char *take_string(struct arguments *args)
{
	const char *all = (const char *)args->record.bytes, *string;

	args->ran_out |= args->at >= args->record.size ||
			 !memchr(all + args->at, '\0', args->record.size - args->at);
	if (args->ran_out)
		return "";
	string = all + args->at;
	args->at += strlen(string) + 1;
	return string;
}

static int take_width(struct arguments *args, const char **at)
{
	int64_t width = 0;

	if (**at == '*') {
		++*at;
		width = (int64_t)take_number(args, sizeof(int32_t), true);
	} else {
		for (; isdigit((unsigned char)**at); ++*at)
			width = width < LONGEST_MESSAGE ? 10 * width + (**at - '0') : width;
	}
	return width < -LONGEST_MESSAGE || width > LONGEST_MESSAGE ? LONGEST_MESSAGE : (int)width;
}

/* From after the % to the letter. */
static struct conversion take_conversion(struct arguments *args, const char **at)
{
	struct conversion conversion = { .precision = -1, .size = sizeof(int32_t) };
	size_t length;

	for (; **at && strchr("-+ #0", **at); ++*at)
		if (!strchr(conversion.flags, **at))
			conversion.flags[strlen(conversion.flags)] = **at;
	conversion.width = take_width(args, at);
	if (**at == '.') {
		++*at;
		conversion.precision = take_width(args, at);
	}
	length = strspn(*at, "hlLzZt");
	if (**at == 'h')
		conversion.size = length == 1 ? sizeof(int16_t) : 1;
	else if (length)
		conversion.size =
			length > 1 || **at == 'L' ? sizeof(int64_t) : args->data->long_size;
	*at += length;
	return conversion;
}

static void add_string(const struct conversion *conversion, const char *string, struct buffer *out)
{
	buffer_printf(out, strchr(conversion->flags, '-') ? "%-*.*s" : "%*.*s", conversion->width,
		      conversion->precision, string);
}

static void add_number(const struct conversion *conversion, char letter, uint64_t bits,
		       struct buffer *out)
{
	char format[sizeof("%-+ #0*.*llx")];

	/* The kernel writes 0x before a zero too. */
	if (!bits && strchr(conversion->flags, '#') && tolower(letter) == 'x') {
		char zero[WIDEST];
		int digits = strchr(conversion->flags, '0') ? conversion->width - 2 : 1;

		(void)snprintf(zero, sizeof(zero), "0%c%0*d", letter,
			       digits > conversion->precision ? digits : conversion->precision, 0);
		buffer_printf(out, strchr(conversion->flags, '-') ? "%-*s" : "%*s",
			      conversion->width, zero);
		return;
	}
	(void)snprintf(format, sizeof(format), "%%%s*.*ll%c", conversion->flags, letter);
	buffer_printf(out, format, conversion->width, conversion->precision,
		      (unsigned long long)bits);
}

/* `kind` is what follows the p. */
static void add_pointer(struct arguments *args, const struct conversion *conversion,
			const char *kind, struct buffer *out, struct diag *diag)
{
	struct catalog *catalog = &args->data->recording.catalog;
	unsigned size = args->data->long_size;
	const char *name;
	uint64_t address;

	if (isalnum((unsigned char)*kind) &&
	    (!strchr("SsFfxKe", *kind) || starts_with(kind, "fw"))) {
		buffer_puts(out, take_string(args));
		return;
	}
	address = take_number(args, size, false);
	if (*kind == 'S' || *kind == 'F') {
		catalog->ops->add_frame(catalog, address, out, diag);
	} else if (*kind != 's' && *kind != 'f') {
		buffer_printf(out, "%0*" PRIx64, 2 * (int)size, address);
	} else if ((name = catalog->ops->find_symbol(catalog, address, NULL, diag))) {
		add_string(conversion, name, out);
	} else {
		buffer_printf(out, "0x%" PRIx64, address);
	}
}

/* False if the arguments are not those of the format. */
static bool add_message(struct arguments *args, const char *at, struct buffer *out,
			struct diag *diag)
{
	while (*at && !args->ran_out && out->length < LONGEST_MESSAGE) {
		struct conversion conversion;
		char letter = *at++;

		if (letter != '%') {
			buffer_putc(out, letter);
			continue;
		}
		conversion = take_conversion(args, &at);
		letter = *at++;
		if (letter == '%') {
			buffer_putc(out, letter);
		} else if (letter == 'c') {
			add_string(&conversion, (char[]){ (char)take_number(args, 1, false), '\0' },
				   out);
		} else if (letter == 's') {
			add_string(&conversion, take_string(args), out);
		} else if (letter == 'p') {
			add_pointer(args, &conversion, at, out, diag);
			while (isalnum((unsigned char)*at))
				at++;
		} else if (letter && strchr("diuoxX", letter)) {
			add_number(&conversion, letter,
				   take_number(args, conversion.size, strchr("di", letter)), out);
		} else {
			return true; /* the kernel stops here too */
		}
	}
	return !*at && !args->ran_out;
}

enum pointed_text tracing_data_pointed_text(struct recording *recording,
					    const struct recorded_event *event,
					    const struct field *field, bool from_user,
					    struct buffer *out, struct diag *diag)
{
	struct arguments args = { .data = tracing_data_of(recording), .record = event->record };
	uint64_t address = 0;
	const char *string;

	(void)record_integer(&event->record, field, false, &address);
	string = from_user ? NULL : text_table_find(&args.data->strings, address);
	if (!string)
		return address ? POINTED_TEXT_MISSING : POINTED_TEXT_NULL;
	args.at = field->offset + field->size;
	if (field->name != message_name || !field->element_size)
		buffer_puts(out, string);
	else if (!add_message(&args, string, out, diag))
		return POINTED_TEXT_MISSING;
	/* As a marker does, a message goes without its final newline. */
	if (field->name == message_name && out->length && out->bytes[out->length - 1] == '\n')
		out->length--;
	return POINTED_TEXT_FOUND;
}
