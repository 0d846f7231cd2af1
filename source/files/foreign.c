#include "source/files/foreign.h"

#include <fcntl.h>
#include <regex.h>
#include <unistd.h>

#include "source/file.h"
#include "source/files/unpack.h"

#define MAGIC(at, bytes)                                                                           \
	at,                                                                                        \
	{                                                                                          \
		bytes, sizeof(bytes) - 1                                                           \
	}
#define UNPACK(command) "`" command " FILE | histql -i - SQL` reads the trace in it."
#define TRACECONV "Perfetto's `traceconv systrace FILE trace.txt` converts its kernel events."
#define BABELTRACE                                                                                 \
	"`babeltrace2 DIRECTORY` prints it, but in no form that histql reads. Record the events "  \
	"with `trace-cmd record` or `perf record`."
#define PERF_DATA "Give histql the perf.data that it was printed from."
#define NOT_KERNEL "It holds no events of the Linux kernel's tracer, so nothing converts it."

static const struct magic {
	size_t offset;
	struct text bytes;
	const char *name, *advice;
} magics[] = {
	{ MAGIC(0, "\xfd"
		   "7zXZ\0"),
	  "compressed with xz", UNPACK("xz -dc") },
	{ MAGIC(0, "\x28\xb5\x2f\xfd"), "compressed with zstd", UNPACK("zstd -dc") },
	{ MAGIC(4, "1AY&SY"), "compressed with bzip2", UNPACK("bzip2 -dc") },
	{ MAGIC(0, "\x04\x22\x4d\x18"), "compressed with lz4", UNPACK("lz4 -dc") },
	{ MAGIC(0, "PK\x03\x04"), "a zip archive", UNPACK("unzip -p") },
	{ MAGIC(0, "7z\xbc\xaf\x27\x1c"), "a 7z archive", UNPACK("7z x -so") },
	{ MAGIC(257, "ustar"), "a tar archive",
	  "Unpack it with `tar -xf FILE`, and name the trace." },
	{ MAGIC(0, "\xc1\x1f\xfc\xc1"), "a CTF stream", BABELTRACE },
	{ MAGIC(0, "\xc1\xfc\x1f\xc1"), "a CTF stream", BABELTRACE },
	{ MAGIC(0, "\x57\x1d\xd1\x75"), "the metadata of a CTF trace", BABELTRACE },
	{ MAGIC(0, "\x75\xd1\x1d\x57"), "the metadata of a CTF trace", BABELTRACE },
	{ MAGIC(0, "/* CTF 1."), "the metadata of a CTF trace", BABELTRACE },
	{ MAGIC(0, "\x1e{"), "the metadata of a CTF trace", BABELTRACE },
	{ MAGIC(0, "\x10\x00\x04\x46\x78\x54\x16\x00"), "a Fuchsia trace", NOT_KERNEL },
	{ MAGIC(0, "SIMPLEPERF"), "a report of simpleperf", PERF_DATA },
	{ MAGIC(0, "Ftrace!\0"), "a recording of uftrace", NOT_KERNEL },
	{ MAGIC(0, "*version\n"), "an Android method trace", NOT_KERNEL },
	{ MAGIC(0, "SLOW"), "an Android method trace", NOT_KERNEL },
	{ MAGIC(0, "\xd4\xc3\xb2\xa1"), "a packet capture", NOT_KERNEL },
	{ MAGIC(0, "\xa1\xb2\xc3\xd4"), "a packet capture", NOT_KERNEL },
	{ MAGIC(0, "\x0a\x0d\x0d\x0a\x1c\0"), "a packet capture", NOT_KERNEL },
	{ MAGIC(8, "\x4d\x3c\x2b\x1a"), "a packet capture", NOT_KERNEL },
	{ MAGIC(0, "\x07\x74\x61\x65"), "a recording of blktrace",
	  "Record the block events with `trace-cmd record -e block` instead." },
	{ MAGIC(0, "SQLite format 3\0"), "an SQLite database", "`sqlite3 FILE` queries it." },
	{ MAGIC(0, "KDUMP   "), "a crash dump",
	  "In `crash`, `extend trace.so` and `trace dump -t trace.dat` save its ring buffers." },
	{ MAGIC(0, "\x7f"
		   "ELF"),
	  "a program or a core dump",
	  "For a vmcore, `extend trace.so` and `trace dump -t trace.dat` in `crash` save its ring "
	  "buffers." },
};

/* Extended regular expressions, for any line of the head. */
static const struct pattern {
	const char *line, *name, *advice;
} patterns[] = {
	{ "^[^#].* [0-9]+(/-?[0-9]+)? +(\\[[0-9]+\\] +)?[0-9]+\\.[0-9]+: +([0-9]+ +)?[^ ]+:",
	  "the text of `perf script`", PERF_DATA },
	{ "^# (captured on|Samples:|Overhead )", "the text of `perf script` or `perf report`",
	  PERF_DATA },
	{ "^\\[[0-9:. -]+\\] \\(\\+[0-9?.]+\\) ", "a CTF trace as babeltrace prints it",
	  "Record the events with `trace-cmd record` or `perf record` instead." },
	{ "^ *[0-9]+,[0-9]+ +[0-9]+ +[0-9]+ +[0-9]+\\.[0-9]{9} ", "the text of blkparse",
	  "Record the block events with `trace-cmd record -e block` instead." },
	{ "^ *<(!DOCTYPE )?html", "a web page with no ftrace text in it",
	  "If it shows a trace, Perfetto's `traceconv systrace` converts the file that it was made "
	  "of." },
	{ "^# DURATION +TID +FUNCTION", "the text of uftrace", NOT_KERNEL },
	{ "^([0-9]+ +|\\[pid +[0-9]+\\] )?([0-9:.]+ )?[a-z_0-9]+\\(.*\\) += -?[0-9]",
	  "the text of strace",
	  "Record the calls with `trace-cmd record -e raw_syscalls` instead." },
	{ "^[^ ;]+(;[^;]+)+ [0-9]+\r?$", "a list of folded stacks",
	  "Give histql the recording that they were counted in." },
};

static bool refuse(const char *path, const char *name, const char *advice, struct diag *diag)
{
	diag_system(diag, "%s is %s, which histql does not read", path, name);
	diag_hint(diag, "%s", advice);
	return true;
}

static bool take_varint(struct text *rest, uint64_t *number)
{
	*number = 0;
	for (unsigned shift = 0; rest->length && shift < 64; shift += 7) {
		unsigned char byte = (unsigned char)*rest->bytes++;

		rest->length--;
		*number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}

/* It has no magic number: it is packets, each 0x0a and a length. Text can be that by chance. */
static bool is_perfetto(struct text head)
{
	struct text rest = head;
	bool is_binary = false;
	uint64_t length;

	for (size_t i = 0; i < head.length && i < 64; i++)
		is_binary |= (unsigned char)head.bytes[i] < '\t' || head.bytes[i] == 0x12;
	while (is_binary && text_skip(&rest, "\n")) {
		if (!take_varint(&rest, &length) || length >= rest.length)
			return true;
		rest = (struct text){ rest.bytes + length, rest.length - (size_t)length };
	}
	return false;
}

static void skip_blanks(struct text *rest)
{
	while (text_skip(rest, " ") || text_skip(rest, "\n") || text_skip(rest, "\r") ||
	       text_skip(rest, "\t") || text_skip(rest, "\xef\xbb\xbf"))
		;
}

static bool is_json(struct text head)
{
	skip_blanks(&head);
	(void)text_skip(&head, "[");
	skip_blanks(&head);
	if (!text_skip(&head, "{"))
		return false;
	skip_blanks(&head);
	return text_skip(&head, "\"");
}

bool foreign_by_magic(const struct recording_input *input, struct diag *diag)
{
	struct text head = input->head;

	for (const struct magic *magic = magics; magic < magics + ARRAY_SIZE(magics); magic++)
		if (head.length >= magic->offset + magic->bytes.length &&
		    !memcmp(head.bytes + magic->offset, magic->bytes.bytes, magic->bytes.length))
			return refuse(input->path, magic->name, magic->advice, diag);
	if (is_perfetto(head))
		return refuse(input->path, "a Perfetto protobuf trace", TRACECONV, diag);
	if (!is_json(head))
		return false;
	return refuse(input->path,
		      text_contains(head, "raceEvents\"") || text_contains(head, "\"ph\"")
			      ? "Trace Event JSON"
			      : "JSON",
		      "`jq -r .systemTraceEvents FILE | histql -i - SQL` reads the kernel's "
		      "events, if it has any.",
		      diag);
}

bool foreign_directory(const char *path, struct diag *diag)
{
	int directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	bool is_ctf;

	if (directory < 0)
		return false;
	is_ctf = file_exists(directory, "metadata") || file_exists(directory, "kernel/metadata") ||
		 file_exists(directory, "ust");
	(void)close(directory);
	return is_ctf && refuse(path, "a CTF trace", BABELTRACE, diag);
}

bool foreign_refuse(const struct recording_input *input, struct diag *diag)
{
	char head[HEAD_BYTES + 1] = "";

	if (!input->head.length)
		return diag_system(diag, "%s is empty", input->path);
	memcpy(head, input->head.bytes, input->head.length);
	for (size_t i = 0; i < ARRAY_SIZE(patterns) && !diag->failure; i++) {
		regex_t pattern;

		if (regcomp(&pattern, patterns[i].line, REG_EXTENDED | REG_NEWLINE | REG_NOSUB))
			return diag_no_memory(diag);
		if (!regexec(&pattern, head, 0, NULL, 0))
			refuse(input->path, patterns[i].name, patterns[i].advice, diag);
		regfree(&pattern);
	}
	diag_system(diag, "%s is not a trace in any format that histql knows", input->path);
	return diag_hint(diag, "`trace-cmd record` makes one, and histql(1) lists the others.");
}
