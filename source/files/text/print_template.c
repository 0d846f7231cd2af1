/* source/files/text/print_template.c - turns an event's print format round, to read what it
 * printed. */
#include <event-parse.h>
#include <string.h>

#include "base/buffer.h"
#include "source/files/text/pairs.h"

struct reversal {
	struct arena *arena;
	const struct event *event;
	LIST(struct piece) pieces;
	struct buffer literal;
	const struct tep_print_arg *arg; /* the next; NULL also where the library has given up */
	const struct field *major;	 /* if the last piece is its major number */
};

static const struct tep_print_arg *uncast(const struct tep_print_arg *arg)
{
	while (arg && arg->type == TEP_PRINT_TYPE)
		arg = arg->typecast.item;
	return arg;
}

static bool is_operation(const struct tep_print_arg *arg, const char *spelling)
{
	return arg && arg->type == TEP_PRINT_OP && arg->op.op && !strcmp(arg->op.op, spelling);
}

/* The field that `arg` is, with nothing done to it. */
static const struct field *plain_field(const struct event *event, const struct tep_print_arg *arg)
{
	const char *name = NULL;

	arg = uncast(arg);
	if (arg && arg->type == TEP_PRINT_FIELD)
		name = arg->field.name;
	else if (arg && arg->type == TEP_PRINT_STRING)
		name = arg->string.string;
	return name ? event_field(event, name) : NULL;
}

/* The field whose names `arg` prints, if no bit of it is masked out. */
static const struct field *named_field(const struct event *event, const struct tep_print_arg *arg)
{
	const struct field *field = NULL;

	if (is_operation(arg, "?") && is_operation(arg->op.right, ":"))
		arg = arg->op.right->op.left;
	if (arg && arg->type == TEP_PRINT_SYMBOL)
		field = plain_field(event, arg->symbol.field);
	else if (arg && arg->type == TEP_PRINT_FLAGS)
		field = plain_field(event, arg->flags.field);
	return field && field->symbols ? field : NULL;
}

static const struct field *operand(const struct event *event, const struct tep_print_arg *arg,
				   const char *operation)
{
	arg = uncast(arg);
	return is_operation(arg, operation) ? plain_field(event, arg->op.left) : NULL;
}

/* The word before the = or the space in which `literal` ends. */
static struct text label_of(struct text literal)
{
	size_t length = 0;

	if (!drop_suffix(&literal, LITERAL("=")) && !drop_suffix(&literal, LITERAL(" = ")) &&
	    !drop_suffix(&literal, LITERAL(": ")) && !drop_suffix(&literal, LITERAL("=0x")) &&
	    !drop_suffix(&literal, LITERAL(" ")))
		return LITERAL("");
	while (length < literal.length && is_word(literal.bytes[literal.length - length - 1]))
		length++;
	return (struct text){ literal.bytes + literal.length - length, length };
}

static enum notation take_notation(struct text *rest)
{
	char letter = rest->length ? *take(rest, 1).bytes : 's';

	if (letter == 'p') {
		struct text extension = take_while(rest, is_word);

		return !extension.length || IS(extension, "x") || IS(extension, "K")
			       ? NOTATION_POINTER
			       : NOTATION_TEXT;
	}
	if (letter == 'd' || letter == 'i')
		return NOTATION_SIGNED;
	if (letter == 'x' || letter == 'X')
		return NOTATION_HEX;
	if (letter == 'u')
		return NOTATION_UNSIGNED;
	return letter == 'o' ? NOTATION_OCTAL : NOTATION_TEXT;
}

static void name_piece(const struct reversal *reversal, const struct tep_print_arg *arg,
		       struct piece *piece)
{
	const struct field *field = plain_field(reversal->event, arg);
	struct text label = label_of(piece->literal);

	if (!field && (field = named_field(reversal->event, arg))) {
		piece->notation = NOTATION_NAMED;
		piece->symbols = field->symbols;
	}
	if (field)
		piece->key = text_of(field->name);
	/* A number that was computed must not pass for the field of its name. */
	else if (!arg || piece->notation == NOTATION_TEXT ||
		 !event_field(reversal->event,
			      arena_text(reversal->arena, label.bytes, label.length)))
		piece->key = label;
}

static bool is_modifier(char c)
{
	return c && strchr("-+ #.*0123456789hlLzZtj", c);
}

static const struct tep_print_arg *take_argument(struct reversal *reversal)
{
	const struct tep_print_arg *arg = reversal->arg;

	reversal->arg = arg ? arg->next : NULL;
	return arg;
}

static void add_conversion(struct reversal *reversal, struct text *rest)
{
	struct piece *last =
		reversal->pieces.count ? &reversal->pieces.items[reversal->pieces.count - 1] : NULL;
	struct text modifiers = take_while(rest, is_modifier);
	struct piece piece = { .literal = buffer_contents(&reversal->literal),
			       .notation = take_notation(rest),
			       .is_padded = is_digit(peek(modifiers, peek(modifiers, 0) == '-')) };
	const struct field *major = reversal->major;
	const struct tep_print_arg *arg;

	for (size_t i = 0; i < modifiers.length; i++)
		if (modifiers.bytes[i] == '*')
			(void)take_argument(reversal);
	arg = take_argument(reversal);
	reversal->literal = (struct buffer){ .arena = reversal->arena };
	reversal->major = operand(reversal->event, arg, ">>");
	if (last && major && major->kind == KIND_DEVICE && piece.literal.length == 1 &&
	    major == operand(reversal->event, arg, "&")) {
		last->notation = NOTATION_DEVICE;
		last->key = text_of(major->name);
	} else if (last && !piece.literal.length) {
		/* Nothing tells where one ends and the other begins. */
		last->notation = NOTATION_TEXT;
		last->key = label_of(last->literal);
	} else {
		name_piece(reversal, arg, &piece);
		LIST_PUSH(reversal->arena, reversal->pieces, piece);
	}
}

static const struct piece *reverse(struct arena *arena, const struct event *event,
				   const struct tep_event *format)
{
	struct reversal reversal = { .arena = arena, .event = event, .literal.arena = arena };
	struct text rest = text_of(format->print_fmt.format);

	if (!(format->flags & TEP_EVENT_FL_FAILED))
		reversal.arg = format->print_fmt.args;
	while (drop_suffix(&rest, LITERAL("\\n")))
		;
	while (rest.length) {
		if (TAKE(&rest, "%%"))
			buffer_putc(&reversal.literal, '%');
		else if (take_char(&rest, '%'))
			add_conversion(&reversal, &rest);
		else if (TAKE(&rest, "\\n"))
			buffer_putc(&reversal.literal, '\n');
		else if (TAKE(&rest, "\\t"))
			buffer_putc(&reversal.literal, '\t');
		else if (!take_char(&rest, '\\') || rest.length)
			buffer_putc(&reversal.literal, *take(&rest, 1).bytes);
	}
	LIST_PUSH(arena, reversal.pieces,
		  (struct piece){ .literal = buffer_contents(&reversal.literal) });
	/* A message has no blanks at its ends. */
	skip_blanks(&reversal.pieces.items[0].literal);
	while (drop_suffix(&reversal.pieces.items[reversal.pieces.count - 1].literal, LITERAL(" ")))
		;
	return reversal.pieces.count <= MOST_COLUMNS ? reversal.pieces.items : NULL;
}

const struct piece *template_of_format(struct arena *arena, const struct event *event,
				       struct text text)
{
	struct tep_handle *parser = tep_alloc();
	jmp_buf *outer = arena->exhausted, exhausted;
	const struct piece *template;
	struct tep_event *format = NULL;

	if (!parser)
		longjmp(*outer, 1);
	if (setjmp(exhausted)) {
		tep_free(parser);
		arena->exhausted = outer;
		longjmp(*outer, 1);
	}
	arena->exhausted = &exhausted;
	(void)tep_parse_format(parser, &format, text.bytes, text.length, event->system);
	template = format && format->print_fmt.format ? reverse(arena, event, format) : NULL;
	arena->exhausted = outer;
	tep_free(parser);
	return template;
}
