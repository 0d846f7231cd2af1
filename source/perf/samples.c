#include "source/perf/samples.h"

#include <inttypes.h>
#include <string.h>

#include "catalog/profile.h"

bool perf_apply_change(struct processes *processes, const struct perf_record *record,
		       struct mapped_file *file)
{
	switch (record->kind) {
	case PERF_KIND_MAP:
		return processes_map(processes, record->process, file);
	case PERF_KIND_FORK:
		return processes_fork(processes, record->process, record->thread, record->parent);
	case PERF_KIND_EXEC:
		return processes_exec(processes, record->process);
	case PERF_KIND_EXIT:
		processes_exit(processes, record->thread);
		break;
	case PERF_KIND_OTHER:
	case PERF_KIND_SAMPLE:
	case PERF_KIND_LOST:
	case PERF_KIND_THROTTLE:
		break;
	}
	return true;
}

static struct process *process_of(const struct processes *processes,
				  const struct perf_record *sample)
{
	struct process *process = processes_find(processes, sample->thread);

	return process ? process : processes_find(processes, sample->process);
}

static void copy_chain(const struct perf_record *sample, struct call_chain *chain)
{
	struct text frames = sample->sample.user_frames;

	chain->is_cut = sample->sample.is_cut || frames.length > sizeof(chain->addresses);
	chain->count = 0;
	for (size_t at = 0; at < frames.length && chain->count < MOST_USER_FRAMES;
	     at += sizeof(uint64_t)) {
		memcpy(&chain->addresses[chain->count], frames.bytes + at, sizeof(uint64_t));
		/* The outermost frame returns nowhere. */
		if (!chain->addresses[chain->count])
			break;
		chain->count++;
	}
}

void sample_add_user_stack(struct processes *processes, const struct perf_record *sample,
			   struct buffer *out)
{
	struct process *process = process_of(processes, sample);
	struct call_chain chain;

	copy_chain(sample, &chain);
	/* A kernel thread, or a task that has given up its memory, may still show registers. */
	if (sample->sample.user.registers.length && (chain.count || chain.is_cut))
		out->failed |= !unwind(processes, process, &sample->sample.user, &chain);
	frames_add_stack(processes, process, &chain, out);
}

void sample_add_function(struct processes *processes, struct catalog *catalog,
			 const struct perf_record *sample, struct buffer *out, struct diag *diag)
{
	uint64_t ip = sample->sample.ip, offset;
	const char *name = NULL;

	if (sample->sample.is_user_mode) {
		frames_add_name(processes, process_of(processes, sample), ip, false, out);
		return;
	}
	if (!sample->sample.is_in_guest)
		name = catalog->ops->find_symbol(catalog, ip, &offset, diag);
	if (name)
		buffer_puts(out, name);
	else
		buffer_printf(out, "0x%" PRIx64, ip);
}

void sample_add_profile_record(struct processes *processes, struct catalog *catalog,
			       const struct perf_record *sample, bool names_function,
			       struct buffer *out, struct diag *diag)
{
	const struct profile_record record = { .pid = (int32_t)sample->thread,
					       .user_mode = sample->sample.is_user_mode };

	buffer_add(out, &record, sizeof(record));
	if (names_function)
		sample_add_function(processes, catalog, sample, out, diag);
	buffer_putc(out, '\0');
}
