#include "planner/functions/text/regex.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "planner/functions/text/text.h"

enum {
	MOST_GROUP = 9,
	MOST_NESTING = 32,
	MOST_ELEMENTS = 1000, /* with each repetition written out, as regcomp() does */
	MOST_ANCHORS = 32,    /* regcomp() copies what can follow each */
	MOST_HOLLOWS = 8, /* groups that can match nothing: regcomp() tries each way through them */
	FEW_ANCHORS = 2,
	STACKED_ANCHOR = 3, /* what an anchor right after another counts as, in such groups */
};

struct regex {
	regex_t compiled;
	bool is_compiled;
	locale_t bytewise;
	struct buffer pattern; /* as it was written */
	struct buffer scratch; /* a text with a NUL after it */
};

struct weight {
	size_t elements, anchors, hollows;
};

/* What must take a byte, in the group that is being read. */
struct solidity {
	bool is_last, is_earlier; /* of the elements of this alternative */
	bool has_hollow_choice;	  /* an earlier alternative need take none */
};

/* A pattern on its way to regcomp(). */
struct translation {
	struct text pattern;
	size_t at;
	struct buffer *out;
	const char *fault;
	struct weight total, last; /* `last` is what a quantifier would repeat, if anything */
	struct weight opened[MOST_NESTING]; /* the total at each open bracket */
	struct solidity solid[MOST_NESTING + 1];
	size_t depth;
	bool at_anchor; /* no byte need have been taken since the last */
};

static bool take(struct translation *t, const char *text)
{
	size_t length = strlen(text);
	bool found = length <= t->pattern.length - t->at &&
		     !memcmp(t->pattern.bytes + t->at, text, length);

	t->at += found ? length : 0;
	return found;
}

/* NUL at the end. */
static char next(struct translation *t)
{
	if (t->at == t->pattern.length)
		return '\0';
	return t->pattern.bytes[t->at++];
}

/* What \`letter` stands for between square brackets, or NULL. */
static const char *class_of(char letter)
{
	static const char letters[] = "dswnrt";
	static const char *const classes[] = { "0-9", "[:space:]", "[:alnum:]_", "\n", "\r", "\t" };
	const char *found = letter ? strchr(letters, letter) : NULL;

	return found ? classes[found - letters] : NULL;
}

static const char unknown_escape[] =
	"a backslash takes punctuation, or one of d D s S w W b B n r t";

static void add_escape(struct translation *t)
{
	char letter = next(t);

	if (class_of(letter))
		buffer_printf(t->out, "[%s]", class_of(letter));
	else if (letter == 'D' || letter == 'S' || letter == 'W')
		buffer_printf(t->out, "[^%s]", class_of((char)(letter - 'A' + 'a')));
	else if (letter && strchr("bB\\^$.|?*+()[]{}", letter))
		buffer_printf(t->out, "\\%c", letter);
	else if (isascii(letter) && (ispunct(letter) || letter == ' '))
		buffer_putc(t->out, letter);
	else
		t->fault = unknown_escape;
	if (letter == 'b' || letter == 'B') {
		t->total.anchors += t->last.anchors = 1;
		t->solid[t->depth].is_last = false;
	}
}

/* POSIX has no escapes between square brackets, but [.x.] is x wherever it stands. */
static void add_class(struct translation *t)
{
	bool in_name = false; /* of [:alpha:] */

	buffer_puts(t->out, take(t, "^") ? "[^" : "[");
	buffer_puts(t->out, take(t, "]") ? "]" : "");
	while (t->at < t->pattern.length) {
		char byte = next(t);

		if (byte == '\\') {
			byte = next(t);
			if (class_of(byte))
				buffer_puts(t->out, class_of(byte));
			else if (isascii(byte) && ispunct(byte))
				buffer_printf(t->out, "[.%c.]", byte);
			else
				t->fault = "in [ ], a backslash takes punctuation, or one of d s w "
					   "n r t";
		} else if (byte == '[') {
			in_name = take(t, ":");
			buffer_puts(t->out, in_name ? "[:" : "[.[.]");
		} else {
			buffer_putc(t->out, byte);
			if (byte == ']' && !in_name)
				return;
			in_name &= byte != ']';
		}
	}
}

/* The greatest number in {m,n}, up to the brace. */
static size_t add_counts(struct translation *t)
{
	size_t most = 0, number = 0;
	bool is_least = true;

	for (char byte = '{'; byte && byte != '}';) {
		byte = next(t);
		buffer_putc(t->out, byte);
		if (is_least && !isdigit((unsigned char)byte)) {
			t->solid[t->depth].is_last &= number > 0;
			is_least = false;
		}
		number = byte >= '0' && byte <= '9' ? 10 * number + (size_t)(byte - '0') : 0;
		number = number > MOST_ELEMENTS ? MOST_ELEMENTS + 1 : number;
		most = number > most ? number : most;
	}
	return most;
}

static void add_quantifier(struct translation *t, char byte)
{
	size_t copies = byte == '+';

	if (!t->last.elements)
		t->fault =
			"a quantifier needs something to repeat, and *? and (?: are not supported";
	buffer_putc(t->out, byte);
	if (byte == '{')
		copies = add_counts(t);
	else if (byte != '+')
		t->solid[t->depth].is_last = false;
	t->total.elements += copies * t->last.elements;
	t->total.anchors += copies * t->last.anchors;
	t->total.hollows += copies * t->last.hollows;
	t->last = (struct weight){ 0 };
}

static void close_group(struct translation *t)
{
	const struct solidity *inner = &t->solid[t->depth--];
	const struct weight *opened = &t->opened[t->depth];
	bool is_solid = inner->is_earlier && !inner->has_hollow_choice;

	t->solid[t->depth].is_last = is_solid;
	t->total.hollows += !is_solid;
	t->last = (struct weight){ t->total.elements - opened->elements,
				   t->total.anchors - opened->anchors,
				   t->total.hollows - opened->hollows };
}

static void add_element(struct translation *t)
{
	struct solidity *solid = &t->solid[t->depth];
	char byte = next(t);

	if (byte && strchr("*+?{", byte)) {
		add_quantifier(t, byte);
		return;
	}
	t->last = (struct weight){ byte != '(' && byte != '|', byte == '^' || byte == '$', 0 };
	t->at_anchor &= !solid->is_last && byte != '|';
	solid->is_earlier |= solid->is_last;
	solid->is_last = t->last.elements && !t->last.anchors;
	if (byte == '|') {
		t->total.hollows += !solid->is_earlier && solid->has_hollow_choice;
		*solid = (struct solidity){ .has_hollow_choice = solid->has_hollow_choice ||
								 !solid->is_earlier };
	}
	t->total.elements++;
	t->total.anchors += t->last.anchors;
	if (byte == '\\')
		add_escape(t);
	else if (byte == '[')
		add_class(t);
	else
		buffer_putc(t->out, byte);
	if (byte == '(' && t->depth == MOST_NESTING) {
		t->fault = "its brackets are nested too deep";
	} else if (byte == '(') {
		t->opened[t->depth++] = t->total;
		t->solid[t->depth] = (struct solidity){ 0 };
	} else if (byte == ')' && t->depth) {
		close_group(t);
	}
	if (byte != ')' && t->last.anchors) {
		t->total.hollows += t->at_anchor ? STACKED_ANCHOR : 0;
		t->at_anchor = true;
	}
}

/* What is wrong with `pattern`, or NULL. */
static const char *translate(struct text pattern, struct buffer *out, int *flags, size_t *size)
{
	struct translation t = { .pattern = pattern, .out = out };

	if (pattern.length && memchr(pattern.bytes, '\0', pattern.length))
		return "it holds a NUL";
	*flags = REG_EXTENDED | (take(&t, "(?i)") ? REG_ICASE : 0);
	while (t.at < pattern.length && !t.fault) {
		add_element(&t);
		if (t.total.elements > MOST_ELEMENTS || t.total.anchors > MOST_ANCHORS)
			return "it is too long, with its repetitions written out";
		if (t.total.hollows > MOST_HOLLOWS)
			return "too many of its parts can match nothing";
	}
	*size = t.total.elements * (t.total.anchors > FEW_ANCHORS ? 2 : 1);
	return t.fault;
}

size_t regex_size(struct text pattern)
{
	struct buffer out = { 0 };
	size_t size = 0;
	int flags;

	(void)translate(pattern, &out, &flags, &size);
	buffer_free(&out);
	return size;
}

static void forget(struct regex *regex)
{
	if (regex->is_compiled)
		regfree(&regex->compiled);
	regex->is_compiled = false;
}

void regex_free(struct regex *regex)
{
	if (!regex)
		return;
	forget(regex);
	if (regex->bytewise)
		freelocale(regex->bytewise);
	buffer_free(&regex->pattern);
	buffer_free(&regex->scratch);
	free(regex);
}

static bool compile(struct regex *regex, struct text pattern, struct diag *diag)
{
	char reason[128];
	const char *fault;
	size_t size;
	locale_t outer;
	int flags, error;

	forget(regex);
	regex->pattern.length = regex->scratch.length = 0;
	buffer_add(&regex->pattern, pattern.bytes, pattern.length);
	fault = translate(pattern, &regex->scratch, &flags, &size);
	if (regex->pattern.failed || regex->scratch.failed)
		return diag_no_memory(diag);
	if (!fault) {
		outer = uselocale(regex->bytewise);
		error = regcomp(&regex->compiled, buffer_text(&regex->scratch), flags);
		(void)regerror(error, &regex->compiled, reason, sizeof(reason));
		(void)uselocale(outer);
		if (error == REG_ESPACE)
			return diag_no_memory(diag);
		regex->is_compiled = !error;
		fault = reason;
	}
	return regex->is_compiled || diag_query(diag, NO_SPAN, "bad regular expression: %s", fault);
}

/* The call's second argument, compiled; it stays so until the pattern changes. NULL if it fails. */
static struct regex *regex_of(const struct call *call)
{
	struct text pattern = call->args[1].text;
	struct regex *regex = *call->regex;

	if (!regex)
		regex = *call->regex = calloc(1, sizeof(*regex));
	if (regex && !regex->bytewise)
		regex->bytewise = newlocale(LC_ALL_MASK, "C", (locale_t)0);
	if (!regex || !regex->bytewise) {
		diag_no_memory(call->diag);
		return NULL;
	}
	if (regex->is_compiled && regex->pattern.length == pattern.length &&
	    (!pattern.length || !memcmp(regex->pattern.bytes, pattern.bytes, pattern.length)))
		return regex;
	if (compile(regex, pattern, call->diag))
		return regex;
	diag_locate(call->diag, call->expr->args.items[1]->span);
	return NULL;
}

/* Fills the first `count` of `groups`, which has room for one at least. */
static bool search(const struct call *call, struct regex *regex, size_t count, regmatch_t *groups)
{
	struct text text = call->args[0].text;
	locale_t outer;
	int error;

	regex->scratch.length = 0;
	buffer_add(&regex->scratch, text.bytes, text.length);
	if (regex->scratch.failed)
		return diag_no_memory(call->diag);
	groups[0] = (regmatch_t){ .rm_eo = (regoff_t)text.length };
	outer = uselocale(regex->bytewise);
	/* glibc reports a lack of memory as no match. */
	errno = 0;
	error = regexec(&regex->compiled, buffer_text(&regex->scratch), count, groups,
			REG_STARTEND);
	if (error && errno == ENOMEM)
		diag_no_memory(call->diag);
	(void)uselocale(outer);
	return !error;
}

static struct value matches(const struct call *call)
{
	struct regex *regex = regex_of(call);
	regmatch_t whole;

	return regex ? scalar_truth(search(call, regex, 0, &whole)) : VALUE_NULL;
}

const struct function function_regexp = {
	.name = "regexp_like",
	.synonyms = { "regexp_matches" },
	.usage = "regexp_like(text, pattern)",
	.help = "text REGEXP pattern: whether a regular expression matches some part of text",
	.least_args = 2,
	.most_args = 2,
	.takes = { TAKES_TEXT, TAKES_REGEX },
	.returns = RETURNS_SIGNED,
	.op = OP_REGEXP,
	.infix = "REGEXP",
	.evaluate = matches,
	.never_adds_null = true,
	.makes_text = true,
	.folds_text = true,
	.refusal = "filters have no regular expressions",
};

static struct value extract(const struct call *call)
{
	uint64_t group = call->expr->args.count > 2 ? call->args[2].bits : 0;
	struct regex *regex = regex_of(call);
	regmatch_t groups[MOST_GROUP + 1] = { 0 };

	if (!regex)
		return VALUE_NULL;
	if (group > regex->compiled.re_nsub || group > MOST_GROUP) {
		diag_query(call->diag, call->expr->args.items[2]->span,
			   "the group must be from 0 to %zu",
			   regex->compiled.re_nsub < MOST_GROUP ? regex->compiled.re_nsub
								: (size_t)MOST_GROUP);
		return VALUE_NULL;
	}
	if (!search(call, regex, group ? ARRAY_SIZE(groups) : 1, groups) || groups[group].rm_so < 0)
		return value_text("", 0);
	return text_part_value(call->args[0].text, (size_t)groups[group].rm_so,
			       (size_t)groups[group].rm_eo);
}

const struct function function_regexp_extract = {
	.name = "regexp_extract",
	.usage = "regexp_extract(text, pattern [, group])",
	.help = "the first match of a regular expression, or a group of it; '' if there is none",
	.least_args = 2,
	.most_args = 3,
	.takes = { TAKES_TEXT, TAKES_REGEX, TAKES_INTEGER },
	.returns = RETURNS_TEXT,
	.op = OP_REGEXP_EXTRACT,
	.evaluate = extract,
	.never_adds_null = true,
	.makes_text = true,
	.folds_text = true,
};
