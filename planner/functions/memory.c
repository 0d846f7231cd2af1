/* planner/functions/memory.c - the functions of what lies in the traced machine's memory. */
#include "planner/scalar.h"

/* The arguments are the length, and then the words that a probe of this machine fetched. */
static struct value bytes_text(const struct call *call)
{
	const struct value *length = call->args, *words = call->args + 1;
	size_t most = (call->expr->args.count - 1) * sizeof(uint64_t);

	if (length->type == TYPE_NULL || value_is_negative(length))
		return VALUE_NULL;
	for (size_t i = 0; i < length->bits && i < most; i++) {
		const struct value *word = &words[i / sizeof(uint64_t)];
		unsigned char byte = ((const unsigned char *)&word->bits)[i % sizeof(uint64_t)];

		if (word->type == TYPE_NULL)
			return VALUE_NULL;
		if (byte < ' ' || byte > '~' || byte == '\\')
			buffer_printf(call->text, "\\x%02x", byte);
		else
			buffer_putc(call->text, (char)byte);
	}
	buffer_puts(call->text, length->bits > most ? "\\..." : "");
	return call_text(call);
}

const struct function function_bytes = {
	.name = "bytes",
	.usage = "bytes(pointer, n)",
	.help = "up to 64 bytes of memory, as 'GET /\\x0d\\x0a'",
	.least_args = 2,
	.most_args = SIZE_MAX,
	.binding = BIND_BYTES,
	.takes = { TAKES_INTEGER },
	.returns = RETURNS_TEXT,
	.op = OP_BYTES,
	.evaluate = bytes_text,
	.sees_null = true,
	.makes_text = true,
};

const struct function function_kvar = {
	.name = "kvar",
	.usage = "kvar('name')",
	.help = "a variable of the kernel, as it is at the event",
	.least_args = 1,
	.most_args = 1,
	.binding = BIND_KERNEL_VARIABLE,
};

const struct function function_ntohs = {
	.name = "ntohs",
	.usage = "ntohs(x)",
	.help = "16 bits in network byte order, such as a port, as a number",
	.least_args = 1,
	.most_args = 1,
	.binding = BIND_NETWORK_ORDER,
	.takes = { TAKES_INTEGER },
};

const struct function function_ntohl = {
	.name = "ntohl",
	.usage = "ntohl(x)",
	.help = "32 bits in network byte order as a number",
	.least_args = 1,
	.most_args = 1,
	.binding = BIND_NETWORK_ORDER,
	.takes = { TAKES_INTEGER },
};

struct value marker_in_write(struct text text, uint64_t size)
{
	if (text.length > size)
		text.length = (size_t)size;
	if (text.length && text.bytes[text.length - 1] == '\n')
		text.length--;
	return value_text(text.bytes, text.length);
}

static struct value marker_text(const struct call *call)
{
	struct text text = marker_in_write(call->args[0].text, call->args[1].bits).text;

	buffer_add(call->text, text.bytes, text.length);
	return call_text(call);
}

/* The string in the buffer of a write() of so many bytes, as ftrace.print has it. */
const struct function function_marker_text = {
	.name = "marker_text",
	.least_args = 2,
	.most_args = 2,
	.takes = { TAKES_TEXT, TAKES_INTEGER },
	.returns = RETURNS_TEXT,
	.op = OP_MARKER_TEXT,
	.evaluate = marker_text,
	.makes_text = true,
};

void marker_warn_of_no_text(struct diag *diag)
{
	notes_add_once(diag->notes, "the text of some markers is NULL, as that of one "
				    "written by writev() cannot be read");
}

static struct value marker_found(const struct call *call)
{
	if (call->args[0].type == TYPE_NULL) {
		if (call->args[1].bits)
			marker_warn_of_no_text(call->diag);
		return VALUE_NULL;
	}
	buffer_add(call->text, call->args[0].text.bytes, call->args[0].text.length);
	return call_text(call);
}

/* Its first argument, with a note if that is NULL and the second says that it is a marker's. */
const struct function function_marker_found = {
	.name = "marker_found",
	.least_args = 2,
	.most_args = 2,
	.takes = { TAKES_TEXT, TAKES_INTEGER },
	.returns = RETURNS_TEXT,
	.op = OP_MARKER_FOUND,
	.evaluate = marker_found,
	.sees_null = true,
	.makes_text = true,
};
