/*
 * source/files/text/known.c - events that cannot be read from key=value pairs alone: they have
 * none, or call a field by another name, or print hexadecimal numbers that look decimal.
 */
#include <fnmatch.h>
#include <string.h>

#include "source/files/text/pairs.h"

#define TEMPLATES(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define TASK "comm={comm} pid={pid:d} prio={prio:d}"
#define SHORT_TASK "{comm}:{pid:d} [{prio:d}]"
#define PREVIOUS "prev_comm={prev_comm} prev_pid={prev_pid:d} prev_prio={prev_prio:d} "
#define NEXT "next_comm={next_comm} next_pid={next_pid:d} next_prio={next_prio:d}{:*}"
#define SHORT_PREVIOUS "{prev_comm}:{prev_pid:d} [{prev_prio:d}] "
#define SHORT_NEXT " ==> {next_comm}:{next_pid:d} [{next_prio:d}]"
#define REQUEST "{dev:D} {rwbs:w} "
#define SECTORS "{sector:u} + {nr_sector:u} "

static bool is_in_argument(char c)
{
	return is_word(c) || c == '|' || c == '-';
}

/* Whether nothing but arguments follow, up to the end or to the next one's string. */
static bool are_arguments(struct text rest)
{
	(void)TAKE(&rest, "...");
	while (TAKE(&rest, ", ")) {
		if (!take_while(&rest, is_word).length || !TAKE(&rest, ": ") ||
		    !take_while(&rest, is_in_argument).length)
			return false;
		if (TAKE(&rest, " \"") || TAKE(&rest, " ("))
			return true;
	}
	return !rest.length;
}

/*
 * New kernels add what a pointer leads to, in which a quote is not escaped, and ... if it is cut:
 *
 *	filename: 0x7f00 "a", b"	buf: 0x7f00 (61:0a, ...) "a."...
 */
static bool skip_pointee(struct text *rest)
{
	size_t bytes = 0;

	if (TAKE(rest, " (")) {
		while (take_while(rest, is_word).length == 2 && (bytes++, take_char(rest, ':')))
			;
		if (!text_skip_past(rest, ")"))
			return false;
	}
	if (!TAKE(rest, " \""))
		return true;
	if (peek(*rest, bytes) == '"')
		(void)take(rest, bytes);
	while (text_skip_past(rest, "\""))
		if (are_arguments(*rest))
			return true;
	return false;
}

/* NAME: VALUE, NAME: VALUE. Old kernels print bare hexadecimal; new ones 0x, and openat decimal. */
static bool split_arguments(const struct line *line, struct pairs *pairs)
{
	bool shows_base =
		text_contains(line->message, ": 0x") || text_contains(line->message, "flags: O_");

	for (struct text rest = line->message; rest.length;) {
		struct text key = take_while(&rest, is_word);
		enum notation notation = NOTATION_HEX;
		struct pair *pair;

		if (!key.length || key.length > LONGEST_NAME || !TAKE(&rest, ": "))
			return false;
		if (shows_base && peek(rest, 1) != 'x')
			notation = peek(rest, 0) == '0' ? NOTATION_OCTAL : NOTATION_SIGNED;
		pair = pairs_add_text(pairs, key, take_while(&rest, is_in_argument));
		value_read_whole(notation, pair);
		/* AT_FDCWD is negative. */
		if ((pair->shape & SHAPE_NUMBER) && drop_suffix(&key, LITERAL("dfd"))) {
			pair->bits = bits_narrow(pair->bits, sizeof(int32_t), true);
			pair->shape = SHAPE_NUMBER;
		}
		if (!skip_pointee(&rest))
			return false;
		if (!text_skip_past(&rest, ", "))
			rest.length = 0;
	}
	return true;
}

/* The first that matches counts. The system is a guess for those that have nothing more. */
static const struct known_event events[] = {
	{ "sched_switch", "sched", NULL,
	  TEMPLATES(PREVIOUS "prev_state={prev_state:S} ==> " NEXT,
		    SHORT_PREVIOUS "{prev_state:T}" SHORT_NEXT,
		    PREVIOUS "prev_state={prev_state:S} " NEXT,
		    "task " SHORT_PREVIOUS "({prev_state:S})" SHORT_NEXT) },
	{ "sched_wak@(ing|eup|eup_new)", "sched", NULL,
	  TEMPLATES(TASK " target_cpu={target_cpu:d}{:*}",
		    TASK " success={success:d} target_cpu={target_cpu:d}{:*}",
		    SHORT_TASK " success={success:d} CPU:{target_cpu:d}",
		    SHORT_TASK "{} CPU:{target_cpu:d}",
		    "task " SHORT_TASK " success={success:d} [{target_cpu:d}]") },
	{ "sched_process_fork", "sched", NULL,
	  TEMPLATES("comm={parent_comm} pid={parent_pid:d} child_comm={child_comm} "
		    "child_pid={child_pid:d}",
		    "parent_comm={parent_comm} parent_pid={parent_pid:d} child_comm={child_comm} "
		    "child_pid={child_pid:d}") },
	{ "sched_process_exec", "sched", NULL,
	  TEMPLATES("filename={filename} pid={pid:d} old_pid={old_pid:d}") },
	{ "sched_@(process_*|migrate_task)", "sched", NULL, TEMPLATES(TASK "{:*}") },
	{ "sched_stat_*", "sched", NULL, TEMPLATES("comm={comm} pid={pid:d}{:*}") },
	{ "task_newtask", "task", NULL,
	  TEMPLATES("pid={pid:d} comm={comm} clone_flags={clone_flags:x}{:*}") },
	{ "task_rename", "task", NULL,
	  TEMPLATES("pid={pid:d} oldcomm={oldcomm} newcomm={newcomm} "
		    "oom_score_adj={oom_score_adj:d}") },
	{ "signal_generate", "signal", NULL,
	  TEMPLATES("sig={sig:d} errno={errno:d} code={code:d} comm={comm} pid={pid:d} "
		    "grp={group:d} res={result:d}") },
	{ "signal_deliver", "signal", NULL,
	  TEMPLATES("sig={sig:d} errno={errno:d} code={code:d} sa_handler={sa_handler:x} "
		    "sa_flags={sa_flags:x}") },
	{ "irq_handler_entry", "irq", NULL, TEMPLATES("irq={irq:d} name={name}") },
	{ "softirq_@(entry|exit|raise)", "irq", NULL, TEMPLATES("vec={vec:u} [action={}]") },
	{ "sys_enter", "raw_syscalls", NULL, TEMPLATES("NR {id:d} ({args:l})") },
	{ "sys_exit", "raw_syscalls", NULL, TEMPLATES("NR {id:d} = {ret:d}") },
	{ "sys_enter_*", "syscalls", split_arguments, NULL },
	{ "sys_exit_*", "syscalls", NULL, TEMPLATES("{ret:X}") },
	{ "block_@(rq_issue|rq_insert|rq_merge|io_start|io_done)", "block", NULL,
	  TEMPLATES(REQUEST "{bytes:u} ({cmd}) " SECTORS "[{comm}]",
		    REQUEST "{bytes:u} ({cmd}) " SECTORS "{:w} [{comm}]") },
	{ "block_rq_@(complete|error)", "block", NULL,
	  TEMPLATES(REQUEST "({cmd}) " SECTORS "[{error:d}]",
		    REQUEST "({cmd}) " SECTORS "{:w} [{error:d}]") },
	{ "block_rq_requeue", "block", NULL, TEMPLATES(REQUEST "({cmd}) " SECTORS "{}") },
	{ "block_bio_complete", "block", NULL, TEMPLATES(REQUEST SECTORS "[{error:d}]") },
	{ "block_@(bio_queue|bio_*merge|bio_bounce|getrq)", "block", NULL,
	  TEMPLATES(REQUEST SECTORS "[{comm}]") },
	{ "workqueue_execute_*", "workqueue", NULL,
	  TEMPLATES("work struct {work:p}: function {function:f}", "work struct {work:p}") },
	{ "workqueue_queue_work", "workqueue", NULL,
	  TEMPLATES("work struct={work:p} function={function:f}{:*}") },
	{ "clock_@(enable|disable|set_rate)", "power", NULL,
	  TEMPLATES("name={name:w}{:*}", "{name:w} state={state:u} cpu_id={cpu_id:u}") },
	{ "regmap_reg_@(read|read_cache|write)", "regmap", NULL,
	  TEMPLATES("name={name:w}{:*}", "{name:w} reg={reg:x} val={val:x}") },
	{ "contention_begin", "lock", NULL, TEMPLATES("{lock_addr:p} (flags={flags})") },
	{ "contention_end", "lock", NULL, TEMPLATES("{lock_addr:p} (ret={ret:d})") },
	{ "@(net_dev_queue|netif_rx|netif_receive_skb)", "net", NULL,
	  TEMPLATES("dev={name} skbaddr={skbaddr:p} len={len:u}") },
	{ "kfree_skb", "skb", NULL,
	  TEMPLATES("skbaddr={skbaddr:p} {}protocol={protocol:u} location={location} reason: "
		    "{reason}") },
	{ "print", "ftrace", NULL, TEMPLATES("{buf}") },
	{ "b@(print|puts)", "ftrace", NULL, TEMPLATES("{ip:f}: {buf}") },
	{ "function", "ftrace", NULL,
	  TEMPLATES("{ip:f} <-{parent_ip:f}", "{ip:f}", "{ip:f} <-- {parent_ip:f}",
		    "{ip:f}({args}) <-{parent_ip:f}", "{ip:f}({args})",
		    "ip={ip:f} parent_ip={parent_ip:f}") },
	{ "funcgraph_*", "ftrace", graph_split, NULL },
	{ "tracer", "ftrace", NULL, NULL },
	{ "s390dbf", "s390", s390dbf_split, NULL },

	{ "sched_*", "sched", NULL, NULL },
	{ "irq_handler_*", "irq", NULL, NULL },
	{ "block_*", "block", NULL, NULL },
	{ "task_*", "task", NULL, NULL },
	{ "?(hr|i)timer_*", "timer", NULL, NULL },
	{ "@(kmalloc*|kfree|kmem_*|mm_page_*|rss_stat)", "kmem", NULL, NULL },
	{ "@(cpu_idle|cpu_frequency*|clock_*|suspend_resume)", "power", NULL, NULL },
	{ "workqueue_*", "workqueue", NULL, NULL },
	{ "binder_*", "binder", NULL, NULL },
	{ "ext4_*", "ext4", NULL, NULL },
	{ "f2fs_*", "f2fs", NULL, NULL },
	{ "xfs_*", "xfs", NULL, NULL },
	{ "tcp_*", "tcp", NULL, NULL },
	{ "thermal_*", "thermal", NULL, NULL },
	{ "*", "unknown", NULL, NULL },
};

const struct known_event *known_event(const char *name)
{
	const struct known_event *known = events;

	while (known < events + ARRAY_SIZE(events) - 1 && fnmatch(known->names, name, FNM_EXTMATCH))
		known++;
	return known;
}

bool known_as_hexadecimal(const char *event, const char *key)
{
	static const struct {
		const char *events, *keys;
	} bare[] = {
		{ "dma_*", "@(dma|phys)_addr" },
		{ "f2fs_direct_IO_enter", "ki_@(flags|ioprio)" },
		{ "f2fs_fallocate", "mode" },
		{ "@(i2c|smbus)_*", "[afc]" },
		{ "mm_filemap_*", "ino" },
		{ "@(set|remove)_migration_p@(te|md)", "@(addr|pte|pmd)" },
		{ "sched_skip_vma_numa", "@(numa_scan_offset|vm_start|vm_end)" },
		{ "swiotlb_bounced", "@(dma_mask|dev_addr)" },
		{ "tcp_*", "sock_cookie" },
		{ "tmigr_*", "@(*mask|*active|migrator)" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(bare); i++)
		if (!fnmatch(bare[i].events, event, FNM_EXTMATCH) &&
		    !fnmatch(bare[i].keys, key, FNM_EXTMATCH))
			return true;
	return false;
}

const struct symbols *known_symbols(const char *event, const char *field)
{
	static const struct symbol vectors[] = {
		{ 0, "HI" },	  { 1, "TIMER" },    { 2, "NET_TX" },  { 3, "NET_RX" },
		{ 4, "BLOCK" },	  { 5, "IRQ_POLL" }, { 6, "TASKLET" }, { 7, "SCHED" },
		{ 8, "HRTIMER" }, { 9, "RCU" },
	};
	static const struct symbols softirqs = { vectors, ARRAY_SIZE(vectors), NULL };

	if (!strcmp(event, "sched_switch") && !strcmp(field, "prev_state"))
		return &task_states;
	return !fnmatch("softirq_*", event, 0) && !strcmp(field, "vec") ? &softirqs : NULL;
}
