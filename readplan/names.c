#include "readplan/names.h"

#include "readplan/read_plan.h"

static const char *const types[] = {
	[TYPE_NULL] = "null",		[TYPE_SIGNED] = "s64", [TYPE_UNSIGNED] = "u64",
	[TYPE_REAL] = "real",		[TYPE_TEXT] = "text",  [TYPE_STACK] = "stack",
	[TYPE_HISTOGRAM] = "histogram",
};
const struct enum_names stored_types = { types, ARRAY_SIZE(types) };

static const char *const kinds[] = {
	[KIND_NUMBER] = "number",
	[KIND_TIME] = "time",
	[KIND_DURATION] = "duration",
	[KIND_POINTER] = "pointer",
	[KIND_KERNEL_ADDRESS] = "kernel_address",
	[KIND_SYSCALL] = "syscall",
	[KIND_ENUM] = "enum",
	[KIND_DEVICE] = "device",
	[KIND_IP_ADDRESS] = "ip_address",
	[KIND_BYTES] = "bytes",
	[KIND_TEXT] = "text",
	[KIND_STACK] = "stack",
};
const struct enum_names stored_kinds = { kinds, ARRAY_SIZE(kinds) };

static const char *const units[] = {
	[UNIT_UNKNOWN] = "unknown",
	[UNIT_MICROSECONDS] = "microseconds",
	[UNIT_LITERAL] = "nanoseconds",
};
const struct enum_names stored_units = { units, ARRAY_SIZE(units) };

static const char *const operators[] = {
	[NODE_FILTER] = "filter",	[NODE_PROJECT] = "project",   [NODE_LAG] = "lag",
	[NODE_AGGREGATE] = "aggregate", [NODE_DISTINCT] = "distinct", [NODE_SORT] = "sort",
	[NODE_LIMIT] = "limit",
};
const struct enum_names stored_operators = { operators, ARRAY_SIZE(operators) };

static const char *const instances[] = {
	[INSTANCE_TOP] = "top",
	[INSTANCE_MAIN] = "main",
	[INSTANCE_ROWS] = "rows",
	[INSTANCE_CAPTURE] = "capture",
};
const struct enum_names stored_instances = { instances, ARRAY_SIZE(instances) };

static const char *const steps[] = {
	[STEP_INSTANCE] = "instance",
	[STEP_APPEND] = "append",
	[STEP_REPLACE] = "replace",
};
const struct enum_names stored_steps = { steps, ARRAY_SIZE(steps) };

static const char *const cells[] = {
	[CELL_NUMBER] = "number", [CELL_LOG2] = "log2",	  [CELL_BUCKET] = "bucket",
	[CELL_TEXT] = "text",	  [CELL_STACK] = "stack",
};
const struct enum_names stored_cells = { cells, ARRAY_SIZE(cells) };

static const char *const losses[] = {
	[LOSS_TABLE_FULL] = "table_full",   [LOSS_MISSED_PROBE] = "missed_probe",
	[LOSS_NESTED_CALL] = "nested_call", [LOSS_NESTED_TRIGGERS] = "nested_triggers",
	[LOSS_CUT_TEXT] = "cut_text",	    [LOSS_SAME_SECTOR] = "same_sector",
	[LOSS_COMPAT_CALL] = "compat_call",
};
const struct enum_names stored_losses = { losses, ARRAY_SIZE(losses) };
