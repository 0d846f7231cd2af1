/*
 * source/foreign_format.c - parses the format of an event that a stranger's file describes.
 *
 * libtraceevent trusts its input: it divides by a zero that it finds there, recurses without limit
 * and follows null pointers. So this builds the same trees, as far as print_format.c looks at them.
 * Like the library, it keeps the arguments before the first that it cannot follow, so that a column
 * is shown alike in a recording and in a live run.
 */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "source/file.h"
#include "source/format.h"

enum {
	LARGEST_FORMAT = 256 << 10,
	DEEPEST = 200,
};

struct parser {
	struct arena *arena;
	struct tep_event *format;
	const char *at; /* never at a blank */
	unsigned depth;
	bool failed;
};

/* C's binary operators. One that begins another comes after it. */
static const struct binary_operator {
	char spelling[3];
	int strength;
} binary_operators[] = {
	{ "||", 1 }, { "&&", 2 }, { "==", 6 }, { "!=", 6 }, { "<<", 8 }, { ">>", 8 },
	{ "<=", 7 }, { ">=", 7 }, { "|", 3 },  { "^", 4 },  { "&", 5 },	 { "<", 7 },
	{ ">", 7 },  { "+", 9 },  { "-", 9 },  { "*", 10 }, { "/", 10 }, { "%", 10 },
};

static const char *const other_helpers[] = {
	"__print_hex",	     "__print_hex_str",		"__print_array",
	"__get_bitmask",     "__get_rel_bitmask",	"__get_cpumask",
	"__get_rel_cpumask", "__get_dynamic_array_len", "__get_rel_dynamic_array_len",
};

static size_t word_length(const char *at)
{
	size_t length = 0;

	while (isalnum((unsigned char)at[length]) || at[length] == '_')
		length++;
	return length;
}

static void advance(struct parser *p, size_t length)
{
	p->at += length;
	p->at += strspn(p->at, " \t\n");
}

static bool accept(struct parser *p, const char *token)
{
	if (p->failed || !starts_with(p->at, token))
		return false;
	advance(p, strlen(token));
	return true;
}

static void expect(struct parser *p, const char *token)
{
	if (!accept(p, token))
		p->failed = true;
}

static char *take_word(struct parser *p)
{
	size_t length = word_length(p->at);
	char *word = arena_text(p->arena, p->at, length);

	p->failed |= !length;
	advance(p, length);
	return word;
}

/* Neighbours are joined, and escapes stay as they are. */
static char *take_quoted(struct parser *p)
{
	struct buffer text = { .arena = p->arena };
	char quote = *p->at;

	p->failed |= quote != '"' && quote != '\'';
	while (!p->failed && *p->at == quote) {
		const char *start = ++p->at;

		while (*p->at && *p->at != quote)
			p->at += 1 + (p->at[0] == '\\' && p->at[1]);
		buffer_add(&text, start, (size_t)(p->at - start));
		expect(p, (char[]){ quote, '\0' });
	}
	return arena_text(p->arena, text.bytes, text.length);
}

static struct tep_print_arg *new_arg(struct parser *p, struct tep_print_arg arg)
{
	return arena_copy(p->arena, &arg, sizeof(arg));
}

static struct tep_print_arg *new_atom(struct parser *p, char *text)
{
	return new_arg(p, (struct tep_print_arg){ .type = TEP_PRINT_ATOM, .atom.atom = text });
}

static struct tep_print_arg *new_operation(struct parser *p, const char *spelling,
					   struct tep_print_arg *left, struct tep_print_arg *right)
{
	struct tep_print_arg_op op = { .op = arena_printf(p->arena, "%s", spelling),
				       .left = left,
				       .right = right };

	return new_arg(p, (struct tep_print_arg){ .type = TEP_PRINT_OP, .op = op });
}

static bool operate(const char *op, uint64_t left, uint64_t right, uint64_t *value)
{
	const struct {
		const char *op;
		uint64_t value;
	} results[] = {
		{ "|", left | right }, { "&", left & right },	     { "^", left ^ right },
		{ "+", left + right }, { "-", left - right },	     { "*", left * right },
		{ "~", ~right },       { "<<", left << right % 64 }, { ">>", left >> right % 64 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(results); i++) {
		*value = results[i].value;
		if (!strcmp(op, results[i].op))
			return true;
	}
	return false;
}

/* False for what is no constant, such as the name of an enum that the kernel left in place. */
static bool fold(const struct tep_print_arg *arg, uint64_t *value)
{
	uint64_t left = 0, right;

	if (arg->type == TEP_PRINT_TYPE)
		return fold(arg->typecast.item, value);
	if (arg->type == TEP_PRINT_OP)
		return (!arg->op.left || fold(arg->op.left, &left)) &&
		       fold(arg->op.right, &right) && operate(arg->op.op, left, right, value);
	if (arg->type != TEP_PRINT_ATOM || !isdigit((unsigned char)arg->atom.atom[0]))
		return false;
	*value = strtoull(arg->atom.atom, NULL, 0);
	return true;
}

static struct tep_print_arg *expression(struct parser *p);

/* , { VALUE, "NAME" }... A list may end with an empty pair, or with one that has no name. */
static struct tep_print_flag_sym *named_values(struct parser *p)
{
	struct tep_print_flag_sym *first = NULL, **link = &first;

	while (accept(p, ",") && accept(p, "{")) {
		struct tep_print_arg *constant, *name;
		uint64_t value;

		if (accept(p, "}"))
			continue;
		constant = expression(p);
		expect(p, ",");
		name = expression(p);
		expect(p, "}");
		if (p->failed || name->type != TEP_PRINT_ATOM || !fold(constant, &value))
			continue;
		*link = NEW(p->arena, struct tep_print_flag_sym);
		(*link)->value = arena_printf(p->arena, "%" PRIu64, value);
		(*link)->str = name->atom.atom;
		link = &(*link)->next;
	}
	return first;
}

static struct tep_format_field *own_field(struct parser *p, const char *name)
{
	struct tep_format_field *field = p->format->format.fields;

	while (field && (!field->name || strcmp(field->name, name) != 0))
		field = field->next;
	p->failed |= !field;
	return field;
}

static bool is_other_helper(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(other_helpers); i++)
		if (!strcmp(name, other_helpers[i]))
			return true;
	return false;
}

static struct tep_print_arg *call(struct parser *p, const char *name)
{
	struct tep_print_arg arg = { .type = TEP_PRINT_FUNC };

	if (!strcmp(name, "__print_symbolic")) {
		arg.type = TEP_PRINT_SYMBOL;
		arg.symbol.field = expression(p);
		arg.symbol.symbols = named_values(p);
	} else if (!strcmp(name, "__print_flags")) {
		arg.type = TEP_PRINT_FLAGS;
		arg.flags.field = expression(p);
		expect(p, ",");
		arg.flags.delim = take_quoted(p);
		arg.flags.flags = named_values(p);
	} else if (!strcmp(name, "__get_str") || !strcmp(name, "__get_rel_str")) {
		arg.type = TEP_PRINT_STRING;
		arg.string.string = take_word(p);
	} else if (!strcmp(name, "__get_dynamic_array") ||
		   !strcmp(name, "__get_rel_dynamic_array")) {
		arg.type = TEP_PRINT_DYNAMIC_ARRAY;
		arg.dynarray.field = own_field(p, take_word(p));
	} else if (!strcmp(name, "sizeof") && !starts_with(p->at, "REC")) {
		advance(p, strcspn(p->at, ")"));
	} else {
		p->failed |= !is_other_helper(name) && strcmp(name, "sizeof") != 0 &&
			     strcmp(name, "__builtin_expect") != 0;
		do
			expression(p);
		while (accept(p, ","));
	}
	expect(p, ")");
	return new_arg(p, arg);
}

/* After a bracket. Names alone in it are a type if an operand follows, or if they are several. */
static bool accept_cast(struct parser *p)
{
	struct parser ahead = *p;
	unsigned tokens = 0;

	if (isdigit((unsigned char)*p->at))
		return false;
	for (; word_length(ahead.at) || (tokens && *ahead.at == '*'); tokens++)
		advance(&ahead, *ahead.at == '*' ? 1 : word_length(ahead.at));
	if (!tokens || !accept(&ahead, ")") ||
	    (tokens == 1 && !word_length(ahead.at) && !(*ahead.at && strchr("(~\"", *ahead.at)) &&
	     !(ahead.at[0] == '-' && isdigit((unsigned char)ahead.at[1]))))
		return false;
	*p = ahead;
	return true;
}

static struct tep_print_arg *primary(struct parser *p)
{
	struct tep_print_arg *arg;
	char *word;

	if (*p->at == '"' || *p->at == '\'')
		return new_atom(p, take_quoted(p));
	if (accept(p, "(")) {
		arg = expression(p);
		expect(p, ")");
		return arg;
	}
	word = take_word(p);
	return accept(p, "(") ? call(p, word) : new_atom(p, word);
}

static bool descend(struct parser *p)
{
	p->failed |= ++p->depth > DEEPEST;
	return !p->failed;
}

static struct tep_print_arg *postfixed(struct parser *p)
{
	struct tep_print_arg *arg = primary(p);

	if (arg->type == TEP_PRINT_ATOM && !strcmp(arg->atom.atom, "REC") && accept(p, "->"))
		*arg = (struct tep_print_arg){ .type = TEP_PRINT_FIELD,
					       .field.name = take_word(p) };
	while (accept(p, "[") && descend(p)) {
		arg = new_operation(p, "[", arg, expression(p));
		expect(p, "]");
	}
	return arg;
}

static struct tep_print_arg *unary(struct parser *p)
{
	const char sign[] = { *p->at, '\0' };
	struct parser before = *p;
	struct tep_print_arg *arg;

	if (!descend(p)) {
		arg = NEW(p->arena, struct tep_print_arg);
	} else if (sign[0] && strchr("-+~!&*", sign[0]) && accept(p, sign)) {
		arg = new_operation(p, sign, NULL, unary(p));
	} else if (accept(p, "(") && accept_cast(p)) {
		arg = new_arg(p, (struct tep_print_arg){ .type = TEP_PRINT_TYPE,
							 .typecast.item = unary(p) });
	} else {
		p->at = before.at;
		arg = postfixed(p);
	}
	p->depth = before.depth;
	return arg;
}

static const struct binary_operator *next_operator(const struct parser *p)
{
	for (size_t i = 0; i < ARRAY_SIZE(binary_operators); i++)
		if (starts_with(p->at, binary_operators[i].spelling))
			return &binary_operators[i];
	return NULL;
}

/* A chain of operators makes the tree deeper too. */
static struct tep_print_arg *binary(struct parser *p, int weakest)
{
	struct tep_print_arg *left = unary(p);
	const struct binary_operator *op;
	unsigned depth = p->depth;

	while ((op = next_operator(p)) && op->strength >= weakest && descend(p)) {
		expect(p, op->spelling);
		left = new_operation(p, op->spelling, left, binary(p, op->strength + 1));
	}
	p->depth = depth;
	return left;
}

static struct tep_print_arg *expression(struct parser *p)
{
	struct tep_print_arg *arg = binary(p, 1), *yes;
	unsigned depth = p->depth;

	if (accept(p, "?") && descend(p)) {
		yes = expression(p);
		expect(p, ":");
		arg = new_operation(p, "?", arg, new_operation(p, ":", yes, expression(p)));
	}
	p->depth = depth;
	return arg;
}

struct tep_event *foreign_format_parse(struct arena *arena, const char *system, const char *text)
{
	struct parser p = { .arena = arena, .at = strstr(text, "\nprint fmt:") };
	struct tep_print_arg **link;

	if (strlen(text) > LARGEST_FORMAT)
		return NULL;
	p.format = plain_format_parse(arena, system, text);
	if (!p.at)
		return p.format;
	advance(&p, strlen("\nprint fmt:"));
	p.format->print_fmt.format = take_quoted(&p);
	for (link = &p.format->print_fmt.args; accept(&p, ",");) {
		struct tep_print_arg *arg = expression(&p);

		if (p.failed || (*p.at && *p.at != ','))
			break;
		*link = arg;
		link = &arg->next;
	}
	return p.format;
}
