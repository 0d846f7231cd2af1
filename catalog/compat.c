#include "catalog/compat.h"

/* Places in x86-64's struct pt_regs, which ptrace fixes for good. */
enum {
	REGS_AX = 80,
	REGS_ORIG_AX = 120,
	REGS_IP = 128,
	REGS_CS = 136,
};

static const struct field common_fields[] = {
	{ "common_flags", "unsigned char", .offset = 2, .size = 1, .value_size = 1 },
	{ "common_pid", "int", .offset = 4, .size = 4, .value_size = 4, .stored_signed = true,
	  .is_signed = true, .is_task = true },
};

static void add_field(struct arena *arena, struct event *probe, const char *name, unsigned size,
		      struct fetch fetch)
{
	struct field *field = NEW(arena, struct field);

	*field = (struct field){ .name = name,
				 .declared = "",
				 .size = size,
				 .value_size = size,
				 .stored_signed = true,
				 .is_signed = true,
				 .fetches = arena_copy(arena, &fetch, sizeof(fetch)) };
	LIST_PUSH(arena, probe->fields, field);
}

static struct event *probe_new(struct arena *arena, enum event_class class, const char *function)
{
	struct event *probe = NEW(arena, struct event);

	probe->class = class;
	probe->name = arena_printf(arena, "k%sprobe('%s')", class == EVENT_KRETPROBE ? "ret" : "",
				   function);
	LIST_PUSH(arena, probe->sites,
		  (struct probe_site){ .function = function, .location = function });
	for (size_t i = 0; i < ARRAY_SIZE(common_fields); i++)
		LIST_PUSH(arena, probe->fields, &common_fields[i]);
	return probe;
}

static struct fetch saved_register(int64_t offset)
{
	return (struct fetch){
		.origin = FETCH_ARGUMENT, .operand = 1, .offsets = { offset }, .depth = 1
	};
}

/* On a function whose first argument is the task's saved registers. */
static struct event *hook_new(struct arena *arena, const char *function)
{
	struct event *probe = probe_new(arena, EVENT_KPROBE, function);
	struct fetch instruction = saved_register(REGS_IP);

	instruction.offsets[instruction.depth++] = -2;
	instruction.from_user = true;
	add_field(arena, probe, "id", 4, saved_register(REGS_ORIG_AX));
	add_field(arena, probe, "cs", 2, saved_register(REGS_CS));
	add_field(arena, probe, "opcode", 2, instruction);
	return probe;
}

struct compat_probes compat_probes_new(struct arena *arena, enum fact fact)
{
	struct compat_probes probes = { .see_all_calls = fact != FACT_COMPAT_DISPATCHER };
	bool are_trace_hooks = fact == FACT_SYSCALL_TRACE_HOOKS;

	if (probes.see_all_calls) {
		probes.entry = hook_new(arena, are_trace_hooks ? "trace_syscall_enter"
							       : "syscall_trace_enter");
		probes.between = probes.exit = hook_new(
			arena, are_trace_hooks ? "trace_syscall_exit" : "syscall_exit_work");
		add_field(arena, probes.exit, "ret", 8, saved_register(REGS_AX));
		return probes;
	}
	probes.between = probes.entry = probe_new(arena, EVENT_KPROBE, "ia32_sys_call");
	add_field(arena, probes.entry, "id", 4,
		  (struct fetch){ .origin = FETCH_ARGUMENT, .operand = 2 });
	probes.exit = probe_new(arena, EVENT_KRETPROBE, "ia32_sys_call");
	add_field(arena, probes.exit, "id", 4, (struct fetch){ .origin = FETCH_CONSTANT });
	add_field(arena, probes.exit, "ret", 8, (struct fetch){ .origin = FETCH_RETURN_VALUE });
	return probes;
}
