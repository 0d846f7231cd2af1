/* planner/functions/naming.c - the functions that give a number's name. */
#include <arpa/inet.h>
#include <inttypes.h>
#include <string.h>

#include "planner/scalar.h"

/* The kernel's own dev_t, which is not that of stat(2). */
enum {
	MINOR_BITS = 20
};

static const char in_the_process[] =
	"names are looked up in the process, so triggers cannot test or join them";

static struct value name_or_null(const char *name)
{
	return name ? value_text(name, strlen(name)) : VALUE_NULL;
}

static struct value hex_text(const struct call *call)
{
	buffer_printf(call->text, "0x%" PRIx64, call->args->bits);
	return call_text(call);
}

const struct function function_hex = {
	.name = "hex",
	.usage = "hex(x)",
	.help = "x in hexadecimal, as '0x1f'",
	.least_args = 1,
	.most_args = 1,
	.takes = { TAKES_BITS },
	.returns = RETURNS_TEXT,
	.op = OP_HEX,
	.evaluate = hex_text,
	.makes_text = true,
	.one_to_one = true,
	.refusal = in_the_process,
};

static struct value sym_text(const struct call *call)
{
	uint64_t offset;
	const char *name = call->catalog->ops->find_symbol(call->catalog, call->args->bits, &offset,
							   call->diag);

	if (!name)
		return hex_text(call);
	buffer_puts(call->text, name);
	return call_text(call);
}

const struct function function_sym = {
	.name = "sym",
	.usage = "sym(address)",
	.help = "the name of the function at an address",
	.least_args = 1,
	.most_args = 1,
	.takes = { TAKES_INTEGER },
	.returns = RETURNS_TEXT,
	.op = OP_SYM,
	.evaluate = sym_text,
	.makes_text = true,
	.one_to_one = true,
	.refusal = in_the_process,
};

static struct value syscall_text(const struct call *call)
{
	return name_or_null(catalog_syscall_name(call->catalog, call->args->integer));
}

const struct function function_syscall_name = {
	.name = "syscall_name",
	.usage = "syscall_name(id)",
	.help = "the name of a system call, or NULL",
	.least_args = 1,
	.most_args = 1,
	.takes = { TAKES_INTEGER },
	.returns = RETURNS_TEXT,
	.op = OP_SYSCALL_NAME,
	.evaluate = syscall_text,
	.makes_text = true,
	.one_to_one = true,
	.refusal = in_the_process,
};

static struct value errno_text(const struct call *call)
{
	return name_or_null(errno_name(call->args->integer));
}

const struct function function_errno_name = {
	.name = "errno_name",
	.usage = "errno_name(x)",
	.help = "the name of an error, as 'EBADF' for 9 or -9, or NULL",
	.least_args = 1,
	.most_args = 1,
	.takes = { TAKES_INTEGER },
	.returns = RETURNS_TEXT,
	.op = OP_ERRNO_NAME,
	.evaluate = errno_text,
	.makes_text = true,
	.one_to_one = true,
	.refusal = in_the_process,
};

static struct value user_text(const struct call *call)
{
	const struct catalog_ops *ops = call->catalog->ops;

	if (!ops->add_user_name || value_is_negative(call->args))
		return VALUE_NULL;
	ops->add_user_name(call->catalog, call->args->bits, call->text, call->diag);
	return call->text->length || call->text->failed ? call_text(call) : VALUE_NULL;
}

const struct function function_user_name = {
	.name = "user_name",
	.usage = "user_name(uid)",
	.help = "a user's name in /etc/passwd, or else the number as text",
	.least_args = 1,
	.most_args = 1,
	.takes = { TAKES_INTEGER },
	.returns = RETURNS_TEXT,
	.op = OP_USER_NAME,
	.evaluate = user_text,
	.makes_text = true,
	.refusal = in_the_process,
};

static struct value symbolic_text(const struct call *call)
{
	const struct expr *expr = call->expr;
	const struct symbols *symbols =
		expr->symbols ? expr->symbols : expr->args.items[0]->symbols;
	const struct value *x = call->args;

	if (symbols)
		symbols_name(symbols, x, call->text);
	else
		buffer_printf(call->text, "%s%" PRIu64, value_is_negative(x) ? "-" : "",
			      scalar_magnitude(x));
	return call_text(call);
}

const struct function function_symbolic = {
	.name = "symbolic",
	.usage = "symbolic(field)",
	.help = "the enum or flag names of the event's print format",
	.least_args = 1,
	.most_args = 1,
	.takes = { TAKES_ENUM },
	.returns = RETURNS_TEXT,
	.op = OP_SYMBOLIC,
	.evaluate = symbolic_text,
	.makes_text = true,
	.one_to_one = true,
	.refusal = in_the_process,
};

static struct value address_text(const struct call *call, int family, const void *bytes)
{
	char text[INET6_ADDRSTRLEN];

	buffer_puts(call->text, inet_ntop(family, bytes, text, sizeof(text)));
	return call_text(call);
}

/* The number is the address's bytes, as the traced machine loaded them. */
static struct value inet_text(const struct call *call)
{
	uint32_t word = (uint32_t)call->args->bits;

	if (call->catalog->is_swapped)
		word = __builtin_bswap32(word);
	return address_text(call, AF_INET, &word);
}

const struct function function_inet = {
	.name = "inet",
	.usage = "inet(field)",
	.help = "an IP address as text",
	.least_args = 1,
	.most_args = 1,
	.binding = BIND_INET,
	.takes = { TAKES_INTEGER },
	.returns = RETURNS_TEXT,
	.kind = KIND_IP_ADDRESS,
	.op = OP_INET,
	.evaluate = inet_text,
	.makes_text = true,
	.one_to_one = true,
	.refusal = in_the_process,
};

static struct value inet6_text(const struct call *call)
{
	const uint64_t words[] = { call->args[0].bits, call->args[1].bits };

	return address_text(call, AF_INET6, words);
}

/* inet() of an IPv6 address, which a probe of this machine fetched as two words. */
const struct function function_inet6 = {
	.name = "inet6",
	.least_args = 2,
	.most_args = 2,
	.takes = { TAKES_INTEGER },
	.returns = RETURNS_TEXT,
	.kind = KIND_IP_ADDRESS,
	.op = OP_INET6,
	.evaluate = inet6_text,
	.makes_text = true,
	.one_to_one = true,
	.refusal = in_the_process,
};

static struct value dev_text(const struct call *call)
{
	uint64_t bits = call->args->bits;

	buffer_printf(call->text, "%" PRIu64 ":%" PRIu64, bits >> MINOR_BITS,
		      bits & ((1U << MINOR_BITS) - 1));
	return call_text(call);
}

const struct function function_dev_name = {
	.name = "dev_name",
	.usage = "dev_name(x)",
	.help = "a device number as 'major:minor'",
	.least_args = 1,
	.most_args = 1,
	.takes = { TAKES_INTEGER },
	.returns = RETURNS_TEXT,
	.op = OP_DEV_NAME,
	.evaluate = dev_text,
	.makes_text = true,
	.one_to_one = true,
	.refusal = in_the_process,
};

static struct value pick(const struct call *call)
{
	const struct value *index = call->args;

	if (index->type == TYPE_NULL || index->bits >= call->expr->args.count - 1)
		return VALUE_NULL;
	return call->args[index->bits + 1];
}

/* A probe's `func`: the first argument, the site's number, counts from 0 into the rest. */
const struct function function_pick = {
	.name = "pick",
	.op = OP_PICK,
	.prefix = "func",
	.evaluate = pick,
	.sees_null = true,
	.never_adds_null = true,
	.one_to_one = true,
	.refusal = in_the_process,
};
