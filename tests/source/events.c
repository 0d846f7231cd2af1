/* Events, records, names and saved schemas, with no kernel. */
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <unistd.h>

#include "source/file.h"
#include "source/kallsyms.h"
#include "source/machine/source.h"
#include "source/record.h"
#include "tests/tap.h"

#define COMMON                                                                                     \
	"format:\n"                                                                                \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"                     \
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"                     \
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"             \
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
#define PLAIN(name)                                                                                \
	"name: " name "\nID: 7\n" COMMON "\tfield:int x;\toffset:8;\tsize:4;\tsigned:1;\n\n"       \
	"print fmt: \"%d\", REC->x\n"

static const struct {
	const char *event, *field, *facts;
} fields[] = {
	{ "sys_enter_openat", "dfd", "s32 number" },
	{ "sys_enter_openat", "mode", "u16 number" },
	{ "sys_enter_openat", "filename", "u64 text in user memory" },
	{ "sys_enter_lseek", "fd", "u32 number" },
	{ "sys_enter_lseek", "offset", "s64 number" },
	{ "sys_enter_kill", "pid", "s32 number" },
	{ "sys_enter_read", "buf", "u64 pointer" },
	{ "sys_enter_write", "buf", "u64 pointer" },
	{ "sys_enter_execve", "argv", "u64 pointer" },
	{ "sys_exit_read", "ret", "s64 number" },
	{ "sys_enter", "id", "s64 system call" },
	{ "sys_enter", "args", "u64 number array" },
	{ "sched_switch", "common_pid", "s32 number task" },
	{ "sched_switch", "next_pid", "s32 number task" },
	{ "sched_switch", "prev_state", "s64 enum" },
	{ "rcu_utilization", "s", "u64 text in kernel memory" },
	{ "kmalloc", "call_site", "u64 kernel address" },
	{ "kfree_skb", "location", "u64 kernel address" },
	{ "block_rq_issue", "dev", "u32 device" },
	{ "inet_sock_set_state", "daddr", "u8 IP address array" },
};

static const struct {
	const char *event, *field;
	int64_t value;
	const char *name;
} symbols[] = {
	{ "sched_switch", "prev_state", 0, "R" },
	{ "sched_switch", "prev_state", 3, "S|D" },
	{ "sched_switch", "prev_state", 256, "R+" },
	{ "sched_switch", "prev_state", 1025, "S|0x400" },
	{ "kmalloc", "gfp_flags", 0xdc0, "GFP_KERNEL|__GFP_ZERO" },
	{ "softirq_entry", "vec", 3, "NET_RX" },
	{ "inet_sock_set_state", "newstate", -5, "-5" },
};

static struct diag diag;
static struct arena arena;

static const struct field *field_of(struct catalog *catalog, const char *event, const char *name)
{
	const struct event *found = catalog->ops->find_event(catalog, NULL, event, &diag);
	const struct field *field = found ? event_field(found, name) : NULL;

	if (!field) {
		printf("Bail out! no %s.%s: %s\n", event, name, diag.message);
		exit(1);
	}
	return field;
}

static void test_fields(struct catalog *catalog)
{
	static const char *const pointees[] = { "", " in kernel memory", " in user memory" };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		const struct field *field = field_of(catalog, fields[i].event, fields[i].field);

		tap_is_str(arena_printf(&arena, "%c%u %s%s%s%s", field->is_signed ? 's' : 'u',
					8 * field->value_size, kind_name(field->kind),
					pointees[field->pointee], field->is_task ? " task" : "",
					field->layout == LAYOUT_ARRAY ? " array" : ""),
			   fields[i].facts,
			   arena_printf(&arena, "%s.%s", fields[i].event, fields[i].field));
	}
	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++) {
		struct value value = value_integer(TYPE_SIGNED, (uint64_t)symbols[i].value);
		struct buffer name = { .arena = &arena };

		symbols_name(field_of(catalog, symbols[i].event, symbols[i].field)->symbols, &value,
			     &name);
		tap_is_str(buffer_text(&name), symbols[i].name, symbols[i].name);
	}
}

static const char *layout_of(const struct event *event)
{
	struct buffer out = { .arena = &arena };

	if (!event)
		return "none";
	buffer_printf(&out, "%s %d", event->name, event->id);
	LIST_EACH(each, event->fields) {
		const struct field *field = *each;

		buffer_printf(&out, "; %s %d %u %u %u %u %d %d %d", field->name, field->layout,
			      field->offset, field->size, field->element_size, field->value_size,
			      field->is_signed, field->stored_signed, field->is_relative);
	}
	return buffer_text(&out);
}

/* A run reads formats with a parser of its own. It must come first, or it would get the other's. */
static void test_parsers_agree(struct catalog *catalog)
{
	struct event_names names = { 0 };
	size_t agreed = 0;

	catalog->ops->list_events(catalog, &names, &diag);
	LIST_EACH(name, names) {
		const char *own =
			layout_of(source_read_event(catalog, name->system, name->name, &diag));
		const char *full = layout_of(
			catalog->ops->find_event(catalog, name->system, name->name, &diag));

		if (!strcmp(own, full))
			agreed++;
		else
			tap_note(own, full);
	}
	tap_ok(agreed && agreed == names.count, "both parsers lay out every event alike");
}

static void test_names(struct catalog *catalog)
{
	tap_is_str(catalog_syscall_name(catalog, 8), "lseek", "a schema has its own system calls");
	tap_is_int(catalog_syscall_id(catalog, (struct text){ "readv", 4 }), 0, "a call's number");
	tap_is_str(catalog_syscall_event(catalog, 4), "newstat", "a call's event");
	tap_is_str(catalog_syscall_name(catalog, -1), NULL, "no call has the number -1");
	tap_is_str(errno_name(-9), "EBADF", "a negative error");
	tap_is_str(errno_name(512), "ERESTARTSYS", "an error of the kernel's own");
	tap_ok(!errno_name(0) && !errno_name(INT64_MIN), "no error has the number 0 or -2^63");
}

static const char *outcome(void)
{
	const char *text = arena_printf(&arena, "%d %s %s", diag.failure, diag.message, diag.hint);

	diag_clear(&diag);
	return text;
}

static void expect_text(const char *got, const char *part, const char *name)
{
	if (!tap_ok(strstr(got, part), "%s", name))
		tap_note("got", got);
}

static const char *look_up(struct catalog *catalog, const char *system, const char *name)
{
	const struct event *event = catalog->ops->find_event(catalog, system, name, &diag);

	return event ? arena_printf(&arena, "found %s.%s", event->system, event->name) : outcome();
}

static void put(const char *path, const char *text)
{
	const struct buffer contents = { .bytes = (char *)text, .length = strlen(text) };

	unlink(path);
	if (file_write(AT_FDCWD, path, &contents))
		abort();
}

static void test_plain_copy(void)
{
	struct catalog *catalog;
	const struct event *before;

	put("copy/events/one/twin/format", PLAIN("twin"));
	put("copy/events/two/twin/format", PLAIN("twin"));
	put("copy/events/one/case/format", PLAIN("case"));
	put("copy/events/one/CASE/format", PLAIN("CASE"));
	put("copy/events/one/single/format", PLAIN("single"));
	put("copy/events/histql_7/single/format", PLAIN("single"));
	put("copy/events/one/cut/format", "name: cut\nID: 8\n" COMMON "\tfield:int x;\toff");
	put("copy/events/one/odd/format", PLAIN("odd") " ? ] {");
	put("copy/README", "  kprobe_events\t- probes\n");
	catalog = source_open_schema("copy", &diag);
	expect_text(look_up(catalog, NULL, "twin"), "one.twin or two.twin",
		    "a name in two systems");
	expect_text(look_up(catalog, "TWO", "Twin"), "found two.twin", "any case");
	expect_text(look_up(catalog, NULL, "CASE"), "found one.CASE", "an exact match wins");
	expect_text(look_up(catalog, NULL, "single"), "found one.single",
		    "other runs hide nothing");
	expect_text(look_up(catalog, NULL, "snigle"), "mean \"single\"", "the nearest name");
	expect_text(look_up(catalog, "two", "single"), "mean \"one.single\"", "the right system");
	expect_text(look_up(catalog, "two", "../one/case"), "2 there is no", "a name is no path");
	expect_text(look_up(catalog, NULL, "cut"), "not an event format", "a format that is cut");
	expect_text(look_up(catalog, NULL, "odd"), "found", "a print format that cannot be parsed");
	tap_ok(fact_holds(&catalog->facts, FACT_KPROBES) &&
		       !fact_holds(&catalog->facts, FACT_HIST_TRIGGERS),
	       "facts by README");
	tap_is_str(catalog_syscall_name(catalog, 8), NULL,
		   "an unknown machine's calls have no names");

	before = catalog->ops->find_event(catalog, NULL, "single", &diag);
	tap_ok(before == catalog->ops->find_event(catalog, "one", "SINGLE", &diag), "one pointer");
	put("copy/events/one/single/format", PLAIN("single") "\n");
	tap_ok(before != catalog->ops->find_event(catalog, NULL, "single", &diag),
	       "an event that was defined anew is read anew");

	tap_ok(source_save_schema(catalog, "saved", &diag), "a schema is saved");
	source_save_schema(catalog, "saved", &diag);
	expect_text(outcome(), "holds a schema already", "but not over another");
	source_close(catalog);
	catalog = source_open_schema("saved", &diag);
	tap_ok(fact_holds(&catalog->facts, FACT_KPROBES) &&
		       !fact_holds(&catalog->facts, FACT_HIST_TRIGGERS),
	       "it keeps facts");
	expect_text(look_up(catalog, "two", "twin"), "found", "and events");
	source_close(catalog);
}

static void test_manifests(void)
{
	static const char *const refused[][2] = {
		{ "format 2\n", "has format 2" },
		{ "", "damaged" },
		{ "format 1\nlong 8\n", "damaged" },
		{ "format 1\nlong 8\ncpus 1\nsyscall 99999 a a\n", "damaged" },
	};
	struct catalog *catalog;

	for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
		put("saved/histql-schema", refused[i][0]);
		source_close(source_open_schema("saved", &diag));
		expect_text(outcome(), refused[i][1], "a manifest is refused");
	}
	put("saved/histql-schema",
	    "format 1\nmachine aarch64\nlong 8\ncpus 96\nnovelty 1\nsyscall 8 getxattr -\n");
	catalog = source_open_schema("saved", &diag);
	tap_is_int(catalog->cpus, 96, "a manifest may have new keys");
	tap_is_str(catalog_syscall_name(catalog, 8), "getxattr", "another machine's calls");
	tap_is_str(catalog_syscall_event(catalog, 8), NULL, "a call with no event");
	source_close(catalog);
}

static const char *shown(const struct record *record, struct field field)
{
	struct buffer out = { .arena = &arena };
	struct value text;

	if (field_is_array(&field))
		return record_array(record, &field, &out) ? buffer_text(&out) : "outside";
	if (!record_text(record, &field, &text))
		return "outside";
	return text.type ? arena_text(&arena, text.text.bytes, text.text.length) : "NULL";
}

static void test_records(void)
{
	static const unsigned char bytes[] = { 0,  0, 0, 0,  0xff, 0xff, 0xff, 0x9c,
					       0,  3, 0, 20, 0,	   2,	 0,    5,
					       10, 0, 0, 1,  'a',  'b',	 '\n', 0 };
	const struct record big = { bytes, sizeof(bytes), __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__ };
	const struct field dfd = { .size = 8, .value_size = 4, .is_signed = true };
	const struct {
		struct field field;
		const char *text;
	} cases[] = {
		{ { "full chars", .layout = LAYOUT_CHARS, .offset = 20, .size = 2 }, "ab" },
		{ { "chars too long", .layout = LAYOUT_CHARS, .offset = 20, .size = 5 },
		  "outside" },
		{ { "trailing text", .layout = LAYOUT_TRAILING_TEXT, .offset = 20 }, "ab" },
		{ { "dynamic text", .layout = LAYOUT_DYNAMIC_TEXT, .offset = 8 }, "ab\n" },
		{ { "relative", .layout = LAYOUT_DYNAMIC_TEXT, .offset = 12, .is_relative = true },
		  "b\n" },
		{ { "unread text", .layout = LAYOUT_DYNAMIC_TEXT }, "NULL" },
		{ { "a wild locator", .layout = LAYOUT_DYNAMIC_TEXT, .offset = 4 }, "outside" },
		{ { "signed elements", .layout = LAYOUT_ARRAY, .offset = 6, .size = 4,
		    .element_size = 2, .is_signed = true },
		  "{-100,3}" },
		{ { "an address", .layout = LAYOUT_ARRAY, .offset = 16, .size = 4,
		    .element_size = 1, .kind = KIND_IP_ADDRESS },
		  "10.0.0.1" },
	};
	uint64_t bits = 0;

	tap_ok(record_integer(&big, &dfd, false, &bits) && (int64_t)bits == -100, "declared type");
	tap_ok(record_integer(&big, &dfd, true, &bits) && bits == 4294967196, "stored type");
	tap_ok(!record_integer(&(struct record){ bytes, 7, false }, &dfd, false, &bits),
	       "an integer outside its record");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		tap_is_str(shown(&big, cases[i].field), cases[i].text, cases[i].field.name);
}

static void test_kallsyms(void)
{
	static const struct {
		uint64_t address;
		const char *frame;
	} cases[] = {
		{ 0x20, "0x20" },
		{ 0x1000005, "first+0x5/0x40" },
		{ 0x1000040, "second+0x0/0xffffc0" },
		{ 0x1800000, "0x1800000" },
		{ 0x2000001, "early+0x1/0x80 [disk]" },
		{ 0x2001000, "0x2001000" },
		{ 0x2004010, "table+0x10/0x1800 [disk]" },
		{ 0x2005010, "table+0x1010/0x1800 [disk]" },
		{ 0x2007000, "0x2007000" },
		{ 0x200d000, "0x200d000" },
		{ 0x3001010, "long+0x1010/0x2800 [net]" },
		{ 0x4002000, "0x4002000" },
	};
	struct kallsyms kallsyms = { 0 };

	buffer_puts(&kallsyms.text,
		    "10 A per_cpu\n1000000 T first\n1000000 t alias\n"
		    "1000040 t second\n2000080 t late\t[disk]\n2000000 t early\t[disk]\n"
		    "2004000 r table\t[disk]\n2005800 r header\t[disk]\n2009000 d state\t[disk]\n"
		    "3000000 t long\t[net]\n3002800 t short\t[net]\n"
		    "4000000 t page\t[__builtin__kprobes]\n4004000 t page\t[__builtin__kprobes]\n");
	kallsyms_parse(&kallsyms);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct kernel_symbol *symbol = kallsyms_find(&kallsyms, cases[i].address);
		struct buffer frame = { .arena = &arena };

		kallsyms_add_frame(symbol, symbol ? kallsyms_size(&kallsyms, symbol) : 0,
				   cases[i].address, &frame);
		tap_is_str(buffer_text(&frame), cases[i].frame, cases[i].frame);
	}
	kallsyms_free(&kallsyms);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

int main(void)
{
	static const char *const kernels[] = { "6.1", "6.12" };
	char scratch[] = "/tmp/histql-events.XXXXXX";

	for (size_t i = 0; i < ARRAY_SIZE(kernels); i++) {
		struct catalog *catalog =
			source_open_schema(arena_printf(&arena, "%s/tests/schema/%s",
							getenv("HISTQL_SOURCE"), kernels[i]),
					   &diag);

		if (!tap_ok(catalog, "the schema of %s, in format 1, opens", kernels[i]))
			continue;
		test_parsers_agree(catalog);
		test_fields(catalog);
		test_names(catalog);
		source_close(catalog);
	}
	if (!mkdtemp(scratch) || chdir(scratch))
		return 1;
	test_plain_copy();
	test_manifests();
	nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	test_records();
	test_kallsyms();
	arena_free(&arena);
	return tap_done();
}
