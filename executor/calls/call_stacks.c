/*
 * Calls from entries and exits: each task has a stack of the functions that it is in.
 *
 *     entry vfs_read          a root: a tree begins
 *       entry rw_verify_area  listed at depth 1
 *       exit
 *       entry timer_tick      an interrupt's: on the stack, but in no tree
 *       exit
 *     exit                    the tree's rows are given
 *
 * Rows wait for the root's exit, as only then is it known that the tree is whole.
 */
#include <stdlib.h>
#include <string.h>

#include "catalog/traits.h"
#include "executor/calls/callees.h"
#include "executor/stream/open_spans.h"

#define NONE SIZE_MAX

enum {
	/* The graph tracer has room for 50 calls of a task at least. */
	SAFE_TRACER_DEPTH = 49,
};

/* A call that will be a row. */
struct listed_call {
	struct kept_row entry;
	struct callee *callee;
	size_t parent, depth;
	struct value duration, in_children, result; /* each may be NULL */
};

struct frame {
	struct callee *callee;
	uint64_t time, interrupts;
	int64_t depth; /* by the source's count; -1 if it has none */
	size_t root;   /* the frame whose tree it is in, or NONE */
	size_t call;   /* its own, or else the nearest above it in that tree */
	bool is_listed;
	bool is_returning; /* a later call had its depth, so its exit is late or missing */
};

struct task_stack {
	struct map_entry entry;
	LIST(struct frame) frames;
	LIST(struct listed_call) calls; /* those past `count` keep their memory */
};

struct call_stacks {
	struct exec_node base;
	struct second_input exits;
	const struct call_spec *spec;
	struct formula *condition;
	struct callees callees;
	struct map tasks;
	struct value *row, *own; /* `own` is the call columns in `row` */
	struct buffer path, arguments;
	uint64_t trees;
};

static const struct value *detail(const struct call_stacks *stacks, size_t side,
				  const struct value *row, size_t which)
{
	static const struct value none;
	size_t place = stacks->spec->sides[side].places[which];

	return place ? &row[place - 1] : &none;
}

static int64_t number(const struct call_stacks *stacks, size_t side, const struct value *row,
		      size_t which, int64_t otherwise)
{
	const struct value *value = detail(stacks, side, row, which);

	return type_is_integer(value->type) ? value->integer : otherwise;
}

static struct value signed_value(int64_t integer)
{
	return value_integer(TYPE_SIGNED, (uint64_t)integer);
}

/* NULL unless both are known. */
static struct value plus(struct value a, struct value b, int sign)
{
	if (a.type == TYPE_NULL || b.type == TYPE_NULL)
		return VALUE_NULL;
	return value_integer(TYPE_SIGNED, a.bits + (uint64_t)sign * b.bits);
}

/* Each CPU has an idle task of its own. */
static uint64_t task_hash(const struct call_stacks *stacks, const struct value *task)
{
	return hash_mix(0, task->bits) + (task->bits ? 0 : stacks->base.context->cpu) * HASH_FACTOR;
}

static struct task_stack *find_task(const struct call_stacks *stacks, const struct value *task)
{
	return (struct task_stack *)map_find_integer(&stacks->tasks, task_hash(stacks, task), task);
}

static void forget_task(struct call_stacks *stacks, struct task_stack *task)
{
	task->frames.count = task->calls.count = 0;
	map_remove(&stacks->tasks, &task->entry);
}

static void count_broken(struct call_stacks *stacks)
{
	stacks->base.context->options.losses->events[LOSS_BROKEN_CALL]++;
}

static void break_task(struct call_stacks *stacks, struct task_stack *task)
{
	count_broken(stacks);
	forget_task(stacks, task);
}

static void count_missing_exit(struct call_stacks *stacks, const struct task_stack *task)
{
	LIST_EACH(frame, task->frames)
		if (frame->is_returning) {
			count_broken(stacks);
			return;
		}
}

/* Returns `items` with room for one more, which is zeroed if it is new; or NULL. */
static void *with_room(void *items, size_t count, size_t *capacity, size_t size)
{
	size_t larger = count ? 2 * count : 4;
	char *grown;

	if (count < *capacity)
		return items;
	grown = reallocarray(items, larger, size);
	if (!grown)
		return NULL;
	memset(grown + count * size, 0, (larger - count) * size);
	*capacity = larger;
	return grown;
}

static bool list_call(struct call_stacks *stacks, struct task_stack *task, struct frame *frame,
		      const struct value *row)
{
	struct listed_call *calls = with_room(task->calls.items, task->calls.count,
					      &task->calls.capacity, sizeof(*calls));
	struct listed_call *call;

	if (!calls)
		return false;
	task->calls.items = calls;
	call = &calls[task->calls.count];
	if (!kept_row_set(&call->entry, row, stacks->base.node->input->width))
		return false;
	call->callee = frame->callee;
	call->parent = frame->call;
	call->depth = frame->call == NONE ? 0 : calls[frame->call].depth + 1;
	call->in_children = signed_value(0);
	frame->call = task->calls.count++;
	return true;
}

static bool push_frame(struct call_stacks *stacks, struct task_stack *task, struct frame frame,
		       const struct value *row)
{
	const struct value *id = detail(stacks, CALL_ENTRIES, row, DETAIL_TASK);
	struct frame *frames;

	if (!task)
		task = (struct task_stack *)map_add(&stacks->tasks, task_hash(stacks, id), id);
	frames = task ? with_room(task->frames.items, task->frames.count, &task->frames.capacity,
				  sizeof(*frames))
		      : NULL;
	if (!frames)
		return false;
	task->frames.items = frames;
	if (frame.is_listed && !list_call(stacks, task, &frame, row))
		return false;
	frames[task->frames.count++] = frame;
	return true;
}

static struct frame *top_of(const struct task_stack *task)
{
	return task && task->frames.count ? &task->frames.items[task->frames.count - 1] : NULL;
}

static bool begins_root(struct call_stacks *stacks, const struct callee *callee,
			const struct value *row)
{
	uint64_t own_pid = stacks->base.node->calls.own_pid;

	return callee->is_root &&
	       (!own_pid || detail(stacks, CALL_ENTRIES, row, DETAIL_TASK)->bits != own_pid) &&
	       formula_holds(stacks->condition, row);
}

static struct callee *callee_of(struct call_stacks *stacks, size_t side, const struct value *row)
{
	return callees_find(&stacks->callees, detail(stacks, side, row, DETAIL_FUNCTION));
}

static void pass_entry(struct call_stacks *stacks, const struct value *row, struct callee *callee)
{
	memcpy(stacks->row, row, stacks->spec->sides[CALL_ENTRIES].passed * sizeof(*row));
	stacks->own[CALL_FUNCTION] = value_text(buffer_text(&callee->name), callee->name.length);
}

static void push_lone_entry(struct exec_node *self, const struct value *row)
{
	struct call_stacks *stacks = (struct call_stacks *)self;
	struct callee *callee = callee_of(stacks, CALL_ENTRIES, row);

	if (!callee || !begins_root(stacks, callee, row))
		return;
	pass_entry(stacks, row, callee);
	stacks->own[CALL_CALLER] = *detail(stacks, CALL_ENTRIES, row, DETAIL_CALLER);
	exec_node_yield(self, stacks->row);
}

/*
 * Whether a call at `depth` can come while `top` is open. An older tracer, as 5.10's, lowers a
 * task's depth before it records an exit, so what interrupts it there has the depth of that call.
 */
static bool can_follow(const struct call_stacks *stacks, const struct frame *top, int64_t depth)
{
	if (depth < 0)
		return true;
	if (depth == top->depth)
		return stacks->base.context->options.catalog->is_recording;
	return depth > top->depth && !top->is_returning;
}

static void push_entry(struct exec_node *self, const struct value *row)
{
	struct call_stacks *stacks = (struct call_stacks *)self;
	struct task_stack *task = find_task(stacks, detail(stacks, CALL_ENTRIES, row, DETAIL_TASK));
	struct callee *callee = callee_of(stacks, CALL_ENTRIES, row);
	struct frame *top = top_of(task);
	struct frame frame;

	if (!callee || (!top && !callee->is_root))
		return;
	if (callee->ends_task) {
		if (task) {
			count_missing_exit(stacks, task);
			forget_task(stacks, task);
		}
		return;
	}
	frame = (struct frame){
		.callee = callee,
		.time = detail(stacks, CALL_ENTRIES, row, DETAIL_TIME)->bits,
		.interrupts = number(stacks, CALL_ENTRIES, row, DETAIL_FLAGS, 0) & INTERRUPT_FLAGS,
		.depth = number(stacks, CALL_ENTRIES, row, DETAIL_DEPTH, -1),
		.root = NONE,
		.call = NONE,
	};
	if (top && !can_follow(stacks, top, frame.depth)) {
		break_task(stacks, task);
		task = NULL;
		top = NULL;
	}
	if (top && frame.depth >= 0 && frame.depth == top->depth)
		top->is_returning = true;
	if (stacks->spec->rows == ROWS_OF_TREES && top && top->root != NONE && !top->is_returning &&
	    top->interrupts == frame.interrupts && !callee->serves_interrupt) {
		frame.root = top->root;
		frame.call = top->call;
		frame.is_listed = callee->is_member;
	} else if (begins_root(stacks, callee, row)) {
		frame.root = task ? task->frames.count : 0;
		frame.is_listed = true;
	} else if (!top) {
		return;
	}
	if (!push_frame(stacks, task, frame, row))
		context_no_memory(self->context);
}

static struct value path_of(struct call_stacks *stacks, const struct task_stack *task, size_t call)
{
	struct buffer *path = &stacks->path;

	for (path->length = 0; call != NONE; call = task->calls.items[call].parent) {
		buffer_puts(path, path->length ? "\n" : "");
		buffer_puts(path, buffer_text(&task->calls.items[call].callee->name));
	}
	return (struct value){ .type = TYPE_STACK, .text = buffer_contents(path) };
}

static struct value arguments_of(struct call_stacks *stacks, const struct listed_call *call)
{
	const struct value *entry = call->entry.values;
	uint64_t words[PROBE_ARGUMENTS];

	if (detail(stacks, CALL_ENTRIES, entry, DETAIL_WORD(0))->type == TYPE_NULL)
		return *detail(stacks, CALL_ENTRIES, entry, DETAIL_ARGUMENTS);
	for (size_t i = 0; i < PROBE_ARGUMENTS; i++)
		words[i] = (uint64_t)number(stacks, CALL_ENTRIES, entry, DETAIL_WORD(i), 0);
	stacks->arguments.length = 0;
	callee_add_arguments(&stacks->callees, call->callee, words, &stacks->arguments);
	return value_text(buffer_text(&stacks->arguments), stacks->arguments.length);
}

static void yield_call(struct call_stacks *stacks, const struct task_stack *task, size_t index)
{
	const struct listed_call *calls = task->calls.items, *call = &calls[index];
	struct value *own = stacks->own;

	pass_entry(stacks, call->entry.values, call->callee);
	own[CALL_DEPTH] = signed_value((int64_t)call->depth);
	own[CALL_CALLER] =
		call->parent == NONE ? VALUE_NULL : *calls[call->parent].callee->entry.key.values;
	own[CALL_DURATION] = call->duration;
	own[CALL_SELF] = plus(call->duration, call->in_children, -1);
	own[CALL_RESULT] = call->result;
	if (stacks->spec->wanted[CALL_PATH])
		own[CALL_PATH] = path_of(stacks, task, index);
	if (stacks->spec->wanted[CALL_ARGUMENTS])
		own[CALL_ARGUMENTS] = arguments_of(stacks, call);
	if (stacks->path.failed || stacks->arguments.failed)
		context_no_memory(stacks->base.context);
	else
		exec_node_yield(&stacks->base, stacks->row);
}

static void yield_tree(struct call_stacks *stacks, const struct task_stack *task,
		       const struct frame *root, const struct value *exit)
{
	const struct call_side *sides = stacks->spec->sides;
	struct context *context = stacks->base.context;

	if (loss_gap_overlaps(context->options.losses, root->time, context->time)) {
		count_broken(stacks);
		return;
	}
	memcpy(stacks->row + sides[CALL_ENTRIES].passed, exit,
	       sides[CALL_EXITS].passed * sizeof(*exit));
	stacks->own[CALL_NUMBER] = value_integer(TYPE_SIGNED, ++stacks->trees);
	stacks->own[CALL_ROOT_DURATION] = task->calls.items[root->call].duration;
	stacks->own[CALL_ROOT_RESULT] = task->calls.items[root->call].result;
	for (size_t i = root->call; i < task->calls.count && !context->failed; i++)
		yield_call(stacks, task, i);
}

static struct value duration_of(const struct call_stacks *stacks, const struct frame *frame,
				const struct value *exit)
{
	const struct value *given = detail(stacks, CALL_EXITS, exit, DETAIL_DURATION);
	const struct value *end = detail(stacks, CALL_EXITS, exit, DETAIL_RETURN_TIME);

	if (stacks->spec->sides[CALL_EXITS].places[DETAIL_DURATION])
		return plus(*given, signed_value(0), 1);
	if (end->type != TYPE_NULL)
		return plus(*end, *detail(stacks, CALL_EXITS, exit, DETAIL_CALL_TIME), -1);
	return plus(*detail(stacks, CALL_EXITS, exit, DETAIL_TIME),
		    value_integer(TYPE_UNSIGNED, frame->time), -1);
}

static void finish_call(struct call_stacks *stacks, struct task_stack *task,
			const struct frame *frame, const struct value *exit)
{
	const struct value *result = detail(stacks, CALL_EXITS, exit, DETAIL_RESULT);
	struct listed_call *call = &task->calls.items[frame->call];

	call->duration = duration_of(stacks, frame, exit);
	call->result = VALUE_NULL;
	if (type_is_integer(result->type))
		call->result = callee_result(&stacks->callees, call->callee, result->bits);
	if (call->parent == NONE) {
		yield_tree(stacks, task, frame, exit);
		task->calls.count = frame->call;
	} else if ((number(stacks, CALL_EXITS, exit, DETAIL_FLAGS, 0) & INTERRUPT_FLAGS) !=
		   frame->interrupts) {
		/* It is how an interrupt began, before the flags said so. */
		task->calls.count = frame->call;
	} else {
		struct value *sum = &task->calls.items[call->parent].in_children;

		*sum = plus(*sum, call->duration, 1);
	}
}

static bool closes(struct call_stacks *stacks, const struct frame *frame, const struct value *exit)
{
	const struct value *function = detail(stacks, CALL_EXITS, exit, DETAIL_FUNCTION);
	int64_t depth = number(stacks, CALL_EXITS, exit, DETAIL_DEPTH, frame->depth);

	if (depth != frame->depth ||
	    (depth >= SAFE_TRACER_DEPTH && number(stacks, CALL_EXITS, exit, DETAIL_OVERRUN, 0)))
		return false;
	if (type_is_integer(function->type))
		return function->bits == frame->callee->entry.key.values->bits;
	if (function->type == TYPE_TEXT && function->text.length) {
		struct callee *named = callee_of(stacks, CALL_EXITS, exit);

		return named &&
		       !strcmp(buffer_text(&named->name), buffer_text(&frame->callee->name));
	}
	/* The kernel's text names an exit unless the last entry at its depth was its own. */
	return !frame->is_returning;
}

static void push_exit(struct exec_node *self, const struct value *row)
{
	struct call_stacks *stacks = (struct call_stacks *)second_input_owner(self);
	struct task_stack *task = find_task(stacks, detail(stacks, CALL_EXITS, row, DETAIL_TASK));
	const struct frame *top = top_of(task);

	if (!top)
		return;
	if (!closes(stacks, top, row)) {
		break_task(stacks, task);
		return;
	}
	if (top->is_listed)
		finish_call(stacks, task, top, row);
	if (!--task->frames.count)
		forget_task(stacks, task);
}

static void call_stacks_flush(struct exec_node *self, bool last)
{
	struct call_stacks *stacks = (struct call_stacks *)self;

	for (struct map_entry *entry = NULL; last && (entry = map_next(&stacks->tasks, entry));)
		count_missing_exit(stacks, (struct task_stack *)entry);
}

static size_t list_entries(struct exec_node *self, size_t input, struct held_input *held)
{
	const struct map *tasks = &((struct call_stacks *)self)->tasks;

	(void)input;
	for (struct map_entry *entry = NULL; (entry = map_next(tasks, entry));)
		LIST_EACH(call, ((struct task_stack *)entry)->calls)
			held_input_add(held, call->entry.values);
	return tasks->count ? (size_t)1 << tasks->slot_bits : 0;
}

static void task_release(struct map_entry *entry)
{
	struct task_stack *task = (struct task_stack *)entry;

	for (size_t i = 0; i < task->calls.capacity; i++)
		kept_row_free(&task->calls.items[i].entry);
	free(task->calls.items);
	free(task->frames.items);
}

static void call_stacks_clear(struct exec_node *self)
{
	struct call_stacks *stacks = (struct call_stacks *)self;

	map_clear(&stacks->tasks);
	map_clear(&stacks->callees.known);
	buffer_free(&stacks->path);
	buffer_free(&stacks->arguments);
}

struct exec_node *call_stacks_new(struct context *context, const struct node *node,
				  struct exec_node **second)
{
	struct call_stacks *stacks = NEW(&context->arena, struct call_stacks);
	const struct call_spec *spec = node->calls.spec;

	*stacks = (struct call_stacks){
		.base = { .push = spec->rows == ROWS_OF_ENTRIES ? push_lone_entry : push_entry,
			  .flush = call_stacks_flush,
			  .clear = call_stacks_clear,
			  .list_held = list_entries },
		.exits = { { .push = push_exit, .context = context }, &stacks->base },
		.spec = spec,
		.condition = formula_new(context, node->calls.condition),
		.callees = callees_new(context, spec),
		.tasks = { .key_width = 1,
			   .entry_size = sizeof(struct task_stack),
			   .release = task_release },
		.row = NEW_ARRAY(&context->arena, struct value, node->width),
	};
	stacks->own = stacks->row + node->width - CALL_COLUMNS;
	*second = &stacks->exits.base;
	return &stacks->base;
}
