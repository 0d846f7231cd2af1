/*
 * planner/rules/table.h - every rule, in the order in which EXPLAIN lists them.
 *
 * A TREE_RULE changes the operator tree. Its function is in a file of this folder, and the
 * rewriter calls these in the order of the table. A TRIGGER_RULE chooses between forms of
 * triggers, so it has a file in codegen/rules/ and is called where that choice is made.
 * The help is the start of the rule's row in docs/performance.md; a test compares them.
 * Define both macros before including this file; it undefines them.
 */
TREE_RULE(RULE_KEY_CONDITION, "key-condition", "hides events by a `WHERE` term on both sides",
	  rule_key_condition)
TREE_RULE(RULE_OWN_SYSCALL_EVENT, "own-syscall-event",
	  "uses `sys_enter_NAME` for `raw_syscalls` with a fixed id or name",
	  rule_own_syscall_event)
TRIGGER_RULE(RULE_PID_FILTER, "pid-filter", "lets the instance's pid filter reject other tasks")
TRIGGER_RULE(RULE_EARLY_FILTER, "early-filter", "tests a `WHERE` term on one side's event")
TRIGGER_RULE(RULE_SHARED_KEY, "shared-key", "reads a start's key from the end that it equals")
TRIGGER_RULE(RULE_NO_IDLE, "no-idle", "leaves the CPU out of a task's key")
TRIGGER_RULE(RULE_COUNT_AT_END, "count-at-end",
	     "the join's end counts by itself, with no synthetic event")
TRIGGER_RULE(RULE_TWO_SUMS, "two-sums", "sums both operands of a difference")
TRIGGER_RULE(RULE_PLAIN_INSTANCE, "plain-instance",
	     "takes a synthetic event's rows in an instance with no timestamps")
TRIGGER_RULE(RULE_SIZE_BY_KEY, "size-by-key", "makes a table as small as its key allows")
TRIGGER_RULE(RULE_TASK_WINDOW, "task-window",
	     "leaves to the process the tasks that a table has no room for")
TRIGGER_RULE(RULE_TASK_EXIT, "task-exit",
	     "makes the process forget the starts of a task that exits")
TRIGGER_RULE(RULE_STACK_KEY, "stack-key", "pairs a function's calls by their place on the stack")
TRIGGER_RULE(RULE_TRIM_KEYS, "trim-keys",
	     "groups by the text of a char array, not by all its bytes")
TRIGGER_RULE(RULE_PACKED_KEY, "packed-key", "lays a join's two narrow keys side by side in one")
TRIGGER_RULE(RULE_COMM_KEY, "comm-key", "groups by `common_comm`, with no probe")
TRIGGER_RULE(RULE_SHARED_COUNT, "shared-count",
	     "adds up `count(*)` from tables that part the rows among them")
TRIGGER_RULE(RULE_LONG_LATENCY, "long-latency",
	     "keeps a percentile's values beyond a minute in one table")
TRIGGER_RULE(RULE_UNFILTERED, "unfiltered",
	     "drops histql's own calls in the reader, so that the event needs no filter")
TRIGGER_RULE(RULE_NO_FRAMES, "no-frames",
	     "fetches no stack pointer for the calls that the process pairs")
TRIGGER_RULE(RULE_INTEGER_KEYS, "integer-keys",
	     "pairs in the process by code that is made for one or two integer keys")
TRIGGER_RULE(RULE_ONE_ARGUMENT, "one-argument",
	     "computes the argument of a group's aggregates once for each row")

#undef TREE_RULE
#undef TRIGGER_RULE
