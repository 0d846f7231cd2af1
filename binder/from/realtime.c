#include "binder/from/realtime.h"

#include <string.h>

#include "binder/finished/finished.h"
#include "catalog/traits.h"

enum {
	/* The kernel's own bounds. */
	SHORTEST_PERIOD_US = 100,
	LONGEST_PERIOD_US = 1000000,
	DEFAULT_PERIOD_US = 1000,
	CONTEXT_IRQ = 0,
	CONTEXT_THREAD = 1,
};

/* Their offsets are read from the kernel's format. */
static const struct field timerlat_fields[] = {
	{ "common_pid", "int", .size = 4, .value_size = 4, .stored_signed = true, .is_signed = true,
	  .is_task = true },
	{ "seqnum", "unsigned int", .size = 4, .value_size = 4 },
	{ "context", "int", .size = 4, .value_size = 4, .stored_signed = true, .is_signed = true },
	{ "timer_latency", "s64", .size = 8, .value_size = 8, .is_signed = true,
	  .kind = KIND_DURATION },
};

static uint64_t period_us_of(struct binder *b, const struct syntax_table *node)
{
	static const char hint[] = "Write timerlat(1ms), for a tick each millisecond on each CPU.";
	const struct bound_expr *x;
	struct value period;

	if (!node->args.count)
		return DEFAULT_PERIOD_US;
	if (node->args.count > 1)
		bind_fail(b, node->span, hint, "wrong number of arguments for timerlat()");
	x = bind_alone(b, node->args.items[0]);
	if (!bound_evaluate(b, x, &period) || !type_is_integer(period.type) || period.bits % 1000 ||
	    period.bits / 1000 < SHORTEST_PERIOD_US || period.bits / 1000 > LONGEST_PERIOD_US)
		bind_fail(b, node->args.items[0]->span, hint,
			  "timerlat() takes a period from 100us to 1s, in whole microseconds");
	return period.bits / 1000;
}

static const struct event *timerlat_event(struct arena *arena, uint64_t period_us)
{
	/* With a limit that another tool left, the kernel would stop at the first slow tick. */
	const struct shared_setting settings[] = {
		{ TIMERLAT_PERIOD, period_us },
		{ "stop_tracing_us", 0 },
		{ "stop_tracing_total_us", 0 },
		{ "print_stack", 0 },
	};
	struct tracer *tracer = NEW(arena, struct tracer);
	struct event *event = NEW(arena, struct event);

	tracer->name = "timerlat";
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		LIST_PUSH(arena, tracer->shared, settings[i]);
	*event = (struct event){
		.system = "ftrace", .name = "timerlat", .class = EVENT_TRACER, .tracer = tracer
	};
	for (size_t i = 0; i < ARRAY_SIZE(timerlat_fields); i++)
		LIST_PUSH(arena, event->fields, &timerlat_fields[i]);
	return event;
}

static struct bound_expr *field_of(struct binder *b, struct bound_node *scan, const char *name)
{
	return scan_field(b, scan, event_field(scan->node.scan.event, name));
}

static struct side tick_side(struct binder *b, struct bound_node *scan, uint64_t context)
{
	const struct scan_column cpu = { .reading = READ_CPU, .type = TYPE_UNSIGNED };
	struct span span = scan->node.span;
	struct side side = { .input = &scan->node };

	side.condition = &bound_compare(b, span, OP_EQUAL, field_of(b, scan, "context"),
					bound_integer(b, span, context))
				  ->expr;
	LIST_PUSH(b->arena, side.keys, &scan_read(b, scan, cpu)->expr);
	LIST_PUSH(b->arena, side.keys, &field_of(b, scan, "seqnum")->expr);
	return side;
}

static void add_latency(struct binder *b, struct relation *table, const char *name,
			struct bound_node *scan)
{
	relation_add(b, table,
		     (struct table_column){ .name = name,
					    .value = field_of(b, scan, "timer_latency"),
					    .declared = "s64",
					    .in_star = true });
}

/* A tick is two records of one number: the timer interrupt's, and that of the thread it wakes. */
struct relation *bind_timerlat(struct binder *b, const struct syntax_table *node)
{
	const struct scan_column time = { .reading = READ_TIME, .type = TYPE_UNSIGNED };
	const struct event *event = timerlat_event(b->arena, period_us_of(b, node));
	struct bound_node *irq = scan_new(b, node->span, event);
	struct bound_node *thread = scan_new(b, node->span, event);
	struct relation *table = NEW(b->arena, struct relation);

	if (catalog_has_only_events(b->catalog))
		bind_fail(b, node->span, NULL,
			  "timerlat() measures the running machine, not a file");
	table->alias = event->name;
	table->span = node->span;
	table->tree = bound_node_new(b, node->span, NODE_PAIR, NULL);
	table->tree->scans = irq->scans | thread->scans;
	table->tree->node.pair = (struct pair){ .start = tick_side(b, irq, CONTEXT_IRQ),
						.end = tick_side(b, thread, CONTEXT_THREAD) };
	(void)bound_node_column(b, table->tree, TYPE_SIGNED, NULL);
	add_latency(b, table, "irq_latency", irq);
	add_latency(b, table, "thread_latency", thread);
	relation_add_common(b, table, irq);
	table->end = scan_read(b, thread, time);
	return table;
}

/* 0 if it is not known. */
static uint64_t address_of(struct binder *b, struct span span, const char *symbol)
{
	const struct catalog_ops *ops = b->catalog->ops;
	uint64_t address = ops->find_address ? ops->find_address(b->catalog, symbol, b->diag) : 0;

	if (b->diag->failure)
		bind_give_up(b, span);
	return address;
}

void relation_place_callers(struct binder *b, struct relation *table)
{
	struct span span = table->tree->node.span;
	uint64_t start = address_of(b, span, "_stext");

	LIST_EACH(column, table->columns) {
		struct bound_expr *address;

		if (strcmp(column->name, "caller") != 0 && strcmp(column->name, "parent") != 0)
			continue;
		address = bound_new(
			b, span, OP_ADD, TYPE_UNSIGNED,
			bound_literal(b, span,
				      (struct value){ .type = TYPE_UNSIGNED, .bits = start }),
			column->value);
		address->expr.kind = KIND_KERNEL_ADDRESS;
		column->value = address;
		column->declared = "void *";
		column->lacked = start ? NULL : "the address of the kernel's code is not known";
	}
}

/* The first task's stack is as large as any other's. 0 if it is not known. */
static uint64_t stack_bytes(struct binder *b, struct span span)
{
	uint64_t start = address_of(b, span, INIT_STACK), end = address_of(b, span, INIT_STACK_END);

	if (!end)
		end = address_of(b, span, OLD_INIT_STACK_END);
	return end > start && __builtin_popcountll(end - start) == 1 ? end - start : 0;
}

/* A stack is aligned to its size, so the low bits of its pointer are the room that is left. */
static const struct field *room_field(struct binder *b, const struct event *event, uint64_t bytes)
{
	struct fetch *fetches = NEW_ARRAY(b->arena, struct fetch, event->sites.count);
	struct field *field = NEW(b->arena, struct field);

	for (size_t site = 0; site < event->sites.count; site++)
		fetches[site] = (struct fetch){ .origin = FETCH_STACK_POINTER,
						.bit_width = (unsigned)__builtin_ctzll(bytes) };
	*field = (struct field){ "stack_room", "u32", .size = sizeof(uint32_t),
				 .value_size = sizeof(uint32_t), .fetches = fetches };
	return field;
}

/* An interrupt has a stack of its own, which need not be aligned so. */
void relation_add_stack_used(struct binder *b, struct relation *table, struct bound_node *scan)
{
	struct span span = table->span;
	uint64_t bytes = stack_bytes(b, span);
	const struct field *room = room_field(b, scan->node.scan.event, bytes ? bytes : 2);
	struct bound_expr *interrupts =
		bound_arithmetic(b, span, OP_BIT_AND, field_of(b, scan, "common_flags"),
				 bound_integer(b, span, INTERRUPT_FLAGS));
	struct bound_expr *used = bound_arithmetic(
		b, span, OP_SUBTRACT, bound_integer(b, span, bytes), scan_field(b, scan, room));
	struct bound_expr *value =
		bound_new(b, span, OP_CASE, used->expr.type,
			  bound_new(b, span, OP_NOT, TYPE_SIGNED, interrupts, NULL), used);

	bound_append(b, value, bound_literal(b, span, VALUE_NULL));
	if (!columns_find(b, &table->columns, "stack_used"))
		relation_add(b, table,
			     (struct table_column){
				     .name = "stack_used",
				     .value = value,
				     .declared = "u32",
				     .is_weak = true,
				     .lacked = bytes ? NULL
						     : "the kernel's symbols do not give the size "
						       "of a stack (CONFIG_KALLSYMS_ALL)" });
}
