#include "output/html/flame.h"

#include <math.h>
#include <uthash.h>

#include "output/frames.h"
#include "output/html/markup.h"
#include "output/human/readable.h"
#include "output/number.h"

enum {
	MOST_NODES = 400000,
	MOST_DRAWN = 40000,
};

/* The letters are page.js's too. */
enum frame_kind {
	FRAME_LABEL = 'l',
	FRAME_KERNEL = 'k',
	FRAME_USER = 'u',
};

struct flame_node {
	UT_hash_handle hh;
	struct flame_node *parent; /* NULL under the root */
	double weight;		   /* with that of all it calls */
	size_t number;		   /* among those that are drawn, from 1 */
	char key[];		   /* the parent's address, the kind and the name */
};

/* One row on its way down from the root. */
struct descent {
	struct flame *flame;
	struct output *output;
	struct flame_node *node;
	double weight;
	bool has_stopped;
};

static bool is_size(const struct column *column)
{
	return is_number(column->type) && !(column->flags & HISTQL_IS_KEY) &&
	       (column->kind == HISTQL_KIND_NUMBER || column->kind == HISTQL_KIND_DURATION ||
		column->kind == HISTQL_KIND_BYTES);
}

const struct column *flame_weight(const struct output *output)
{
	const struct column *last = NULL, *sum = NULL;
	bool has_stack = false;

	LIST_EACH(column, output->columns) {
		has_stack |= column->type == HISTQL_STACK;
		sum = is_size(column) && column->flags & HISTQL_ONLY_GROWS ? column : sum;
		last = column;
	}
	if (!has_stack || sum)
		return has_stack ? sum : NULL;
	/* An event's bare number is as likely an id. */
	if (output->flags & HISTQL_IS_STREAM && last->kind == HISTQL_KIND_NUMBER)
		return NULL;
	return is_size(last) ? last : NULL;
}

/* The scratch buffer, ready for the name of a child. */
static struct buffer *begin_key(const struct descent *descent, enum frame_kind kind)
{
	struct buffer *key = fresh_scratch(descent->output);

	buffer_add(key, &descent->node, sizeof(descent->node));
	put_byte(key, (char)kind);
	return key;
}

static struct flame_node *add_node(struct descent *descent, struct text key)
{
	struct flame *flame = descent->flame;
	struct flame_node *node;

	flame->is_full |= HASH_COUNT(flame->nodes) == MOST_NODES;
	if (flame->is_full)
		return NULL;
	node = calloc(1, sizeof(*node) + key.length + 1);
	if (node) {
		node->parent = descent->node;
		memcpy(node->key, key.bytes, key.length);
		HASH_ADD_KEYPTR(hh, flame->nodes, node->key, key.length, node);
	}
	if (node && node->hh.tbl)
		return node;
	free(node);
	descent->output->pending.failed = true;
	return NULL;
}

/* Where a frame has no room, the weight stays with its caller. */
static void descend(struct descent *descent)
{
	struct text key = buffer_contents(&descent->output->scratch);
	struct flame_node *node;

	if (descent->has_stopped || descent->output->scratch.failed)
		return;
	HASH_FIND(hh, descent->flame->nodes, key.bytes, key.length, node);
	node = node ? node : add_node(descent, key);
	descent->has_stopped = !node;
	if (!node)
		return;
	node->weight += descent->weight;
	descent->node = node;
}

static void descend_stack(struct descent *descent, const struct column *column)
{
	for (struct text stack = text_in(descent->output, column); stack.length;) {
		struct text frame = take_outermost(&stack);
		/* Under another name, a program's frames are known by their "(file)". */
		bool is_user = strstr(column->name, "ustack") ||
			       (frame.length && frame.bytes[frame.length - 1] == ')');

		put_frame(begin_key(descent, is_user ? FRAME_USER : FRAME_KERNEL), frame);
		descend(descent);
	}
}

void flame_add_row(struct flame *flame, struct output *output)
{
	struct descent descent = { .flame = flame,
				   .output = output,
				   .weight = histql_value_real(output->statement,
							       flame->weight->index) };

	flame->has_bad_weight |= descent.weight < 0 || !isfinite(flame->total + descent.weight);
	if (flame->has_bad_weight || descent.weight == 0)
		return;
	flame->total += descent.weight;
	LIST_EACH(column, output->columns) {
		if (column->type == HISTQL_STACK) {
			descend_stack(&descent, column);
		} else if (column->type == HISTQL_TEXT ||
			   (column->flags & HISTQL_IS_KEY && is_number(column->type))) {
			readable_value(output, column, begin_key(&descent, FRAME_LABEL));
			descend(&descent);
		}
	}
	if (descent.node)
		return;
	buffer_puts(begin_key(&descent, FRAME_LABEL), NO_STACK);
	descend(&descent);
}

/* Numbers those of `least` weight or more, which include their callers, and counts them. */
static size_t number_nodes(struct flame *flame, double least)
{
	size_t count = 0;

	for (struct flame_node *node = flame->nodes; node; node = node->hh.next)
		node->number = node->weight >= least ? ++count : 0;
	return count;
}

static void choose_nodes(struct flame *flame, struct output *output)
{
	double share = 0;

	while (number_nodes(flame, share * flame->total) > MOST_DRAWN && share < 1)
		share = share ? share * 2 : 1e-6;
	if (share)
		buffer_printf(output_omit(output),
			      "the flame graph counts frames under %g%% in their callers",
			      share * 100);
	if (flame->is_full)
		buffer_printf(
			output_omit(output),
			"the flame graph counts new frames after the first %d in their callers",
			MOST_NODES);
}

/* Each line is a frame: its parent's line or 0, its weight, and its kind and name. */
bool flame_write(struct flame *flame, struct output *output, struct buffer *out)
{
	if (flame->has_bad_weight)
		buffer_puts(output_omit(output),
			    "there is no flame graph, because a weight is negative or infinite");
	if (flame->has_bad_weight || !flame->nodes)
		return false;
	choose_nodes(flame, output);
	html_wrap(out, "<figure class=flame data-weight=\"", text_of(flame->weight->name),
		  "\" data-total=");
	put_real(out, flame->total);
	buffer_puts(out, flame->weight->kind == HISTQL_KIND_DURATION ? " data-unit=ns>" : ">");
	buffer_puts(out, "<noscript>The flame graph needs JavaScript.</noscript><pre hidden>");
	for (const struct flame_node *node = flame->nodes; node; node = node->hh.next) {
		if (!node->number)
			continue;
		buffer_printf(out, "%zu\t%.17g\t", node->parent ? node->parent->number : 0,
			      node->weight);
		html_wrap(out, "", text_of(node->key + sizeof(node->parent)), "\n");
	}
	buffer_puts(out, "</pre></figure>\n");
	return true;
}

void flame_free(struct flame *flame)
{
	struct flame_node *node = flame->nodes;

	HASH_CLEAR(hh, flame->nodes);
	for (struct flame_node *next; node; node = next) {
		next = node->hh.next;
		free(node);
	}
}
