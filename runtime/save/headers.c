#include "runtime/save/headers.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "source/answers/answers.h"
#include "source/machine/source.h"
#include "source/ring_page.h"

enum kernel_text {
	HEADER_EVENT,
	STRINGS,
	TASK_NAMES,
	SYMBOLS,
	OWN_RUN,
	KERNEL_TEXTS,
};

unsigned kernel_long_size(const struct control *control, struct diag *diag)
{
	struct path path = path_in(NULL, "events/header_page");
	struct buffer header = { 0 };
	unsigned size = control_fetch(control, &path, &header, diag)
				? page_layout_long_size(buffer_contents(&header))
				: 0;

	buffer_free(&header);
	if (!size)
		diag_system(diag, "the kernel's ring buffer has an unknown layout");
	return size;
}

static int compare_systems(const void *a, const void *b)
{
	return strcmp(((const struct format_text *)a)->system,
		      ((const struct format_text *)b)->system);
}

static bool read_texts(const struct control *control, struct buffer texts[KERNEL_TEXTS],
		       struct diag *diag)
{
	static const char *const files[] = { [HEADER_EVENT] = "events/header_event",
					     [STRINGS] = "printk_formats",
					     [TASK_NAMES] = "saved_cmdlines" };

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		struct path path = path_in(NULL, files[i]);

		if (!control_fetch(control, &path, &texts[i], diag))
			return false;
	}
	/* A kernel may have none, and its addresses then have no names in a live run either. */
	if (file_read(AT_FDCWD, "/proc/kallsyms", &texts[SYMBOLS]))
		texts[SYMBOLS].length = 0;
	return !(texts[SYMBOLS].failed || texts[OWN_RUN].failed) || diag_no_memory(diag);
}

static bool finish(struct dat_writer *writer, struct buffer texts[KERNEL_TEXTS],
		   struct buffer *formats, uint64_t lost)
{
	struct utsname machine = { 0 };
	char name[sizeof(machine)], statistics[64];
	const struct dat_text_option options[] = {
		{ DAT_UNAME, name },
		{ DAT_CLOCK, "[mono]" },
		{ DAT_VERSION, buffer_text(&texts[OWN_RUN]) },
		{ DAT_CPU_STATISTICS, lost ? statistics : NULL },
	};
	const struct dat_headers headers = {
		.formats = (const void *)formats->bytes,
		.format_count = formats->length / sizeof(struct format_text),
		.header_event = buffer_contents(&texts[HEADER_EVENT]),
		.symbols = buffer_contents(&texts[SYMBOLS]),
		.strings = buffer_contents(&texts[STRINGS]),
		.task_names = buffer_contents(&texts[TASK_NAMES]),
		.clock = "mono",
		.options = options,
		.option_count = ARRAY_SIZE(options),
	};

	(void)uname(&machine);
	(void)snprintf(name, sizeof(name), "%s %s %s %s", machine.sysname, machine.nodename,
		       machine.release, machine.machine);
	(void)snprintf(statistics, sizeof(statistics), "CPU: all\ndropped events: %" PRIu64 "\n",
		       lost);
	if (headers.format_count)
		qsort(formats->bytes, headers.format_count, sizeof(struct format_text),
		      compare_systems);
	return dat_writer_finish(writer, &headers);
}

bool save_headers(struct dat_writer *writer, const struct control *control, struct catalog *live,
		  struct text own_formats, const struct own_run *run, uint64_t lost,
		  struct diag *diag)
{
	struct buffer texts[KERNEL_TEXTS] = { 0 }, formats = { 0 };
	bool ok;

	own_run_write(run, &texts[OWN_RUN]);
	source_list_formats(live, &formats);
	for (size_t at = 0; at < own_formats.length; at += strlen(own_formats.bytes + at) + 1)
		buffer_add(&formats, &(struct format_text){ OWN_SYSTEM, own_formats.bytes + at },
			   sizeof(struct format_text));
	ok = (!formats.failed || diag_no_memory(diag)) && read_texts(control, texts, diag) &&
	     finish(writer, texts, &formats, lost);
	for (size_t i = 0; i < KERNEL_TEXTS; i++)
		buffer_free(&texts[i]);
	buffer_free(&formats);
	return ok;
}
