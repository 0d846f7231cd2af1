#include "runtime/perf/rings.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/scan.h"
#include "runtime/tasks/pids.h"
#include "source/file.h"
#include "source/machine/source.h"

/* With the period in it, a tracepoint that counts several at once still gives one sample. */
#define SAMPLE_FIELDS                                                                              \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |            \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW)

enum {
	CHANGES_RING_BYTES = 512 << 10,
	SMALLEST_RING_BYTES = 64 << 10,
	LARGEST_RING_BYTES = 1 << 30,
	OPEN_FILES_SHARE = 4, /* of all descriptors, for the programs that are held open */
};

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

static bool cannot(const struct perf_rings *rings, const char *action, const char *what)
{
	int error = errno;

	diag_system(rings->diag, "cannot %s %s with perf_event_open: %s", action, what,
		    strerror(error));
	if (error == EMFILE)
		diag_hint(rings->diag,
			  "Each event takes a descriptor for each CPU: see ulimit -n.");
	else if (error == EACCES || error == EPERM)
		diag_hint(rings->diag, "It needs CAP_PERFMON and CAP_IPC_LOCK, and a container "
				       "must allow the system call.");
	else if (error == ENOSYS)
		diag_hint(rings->diag, "The kernel needs CONFIG_PERF_EVENTS.");
	return false;
}

static size_t samples_ring_bytes(const struct perf_rings *rings)
{
	size_t size = SMALLEST_RING_BYTES > page_size() ? SMALLEST_RING_BYTES : page_size();

	while (size < LARGEST_RING_BYTES && 2 * size <= rings->program->sample_ring_bytes)
		size *= 2;
	return size;
}

/* The first event on a ring maps it, and the others write there too. */
static bool attach(const struct perf_rings *rings, struct perf_ring *ring, int fd, size_t size)
{
	void *memory;

	if (ring->page)
		return !ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd);
	memory = mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return false;
	*ring = (struct perf_ring){ .page = memory, .size = size, .fd = fd };
	return !epoll_ctl(rings->ready_fd, EPOLL_CTL_ADD, fd,
			  &(struct epoll_event){ .events = EPOLLIN });
}

static int open_event(struct perf_rings *rings, struct perf_event_attr *attr, unsigned cpu)
{
	int fd;

	attr->read_format = rings->lacks_lost_count ? 0 : PERF_FORMAT_LOST;
	fd = (int)syscall(SYS_perf_event_open, attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd >= 0 || errno != EINVAL || rings->lacks_lost_count)
		return fd;
	rings->lacks_lost_count = true;
	return open_event(rings, attr, cpu);
}

/* `index` is past the samplers for the event of changes. */
static bool open_on_all_cpus(struct perf_rings *rings, size_t index, struct perf_event_attr *attr,
			     const char *filter, const char *what)
{
	bool is_sampler = index < rings->program->samplers.count;
	size_t size = is_sampler ? samples_ring_bytes(rings) : CHANGES_RING_BYTES;

	attr->size = sizeof(*attr);
	attr->sample_type = rings->layout.sample_type;
	attr->sample_regs_user = rings->layout.sample_regs_user;
	attr->disabled = attr->sample_id_all = attr->use_clockid = attr->watermark = 1;
	attr->clockid = CLOCK_MONOTONIC;
	/* A mapped file must be opened before its process is gone. */
	attr->wakeup_watermark = is_sampler ? (uint32_t)size / 4 : 1;
	for (unsigned cpu = 0; cpu < rings->cpus; cpu++) {
		struct perf_event *event = &perf_events_of(rings, cpu)[index];

		event->fd = open_event(rings, attr, cpu);
		if (event->fd < 0 && errno == ENODEV)
			continue; /* the CPU is offline */
		if (event->fd < 0 || ioctl(event->fd, PERF_EVENT_IOC_ID, &event->id))
			return cannot(rings, "follow", what);
		if (filter && ioctl(event->fd, PERF_EVENT_IOC_SET_FILTER, filter))
			return cannot(rings, "filter", what);
		if (!attach(rings, &rings->rings[2 * cpu + is_sampler], event->fd, size))
			return cannot(rings, "make a ring for", what);
	}
	return true;
}

static bool open_sampler(struct perf_rings *rings, size_t index)
{
	const struct sampler *sampler = &rings->program->samplers.items[index];
	struct perf_event_attr attr = {
		.exclude_callchain_kernel = !sampler->wants_stack,
		.exclude_callchain_user = !sampler->wants_user_stack,
	};
	const struct event *event;

	if (sampler->wants_user_stack && rings->options->unwinds_dwarf)
		attr.sample_stack_user = USER_STACK_BYTES;
	if (sampler->hz) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
		attr.sample_period = SECOND / sampler->hz;
		attr.exclude_idle = 1;
		return open_on_all_cpus(rings, index, &attr, NULL, "the CPUs");
	}
	event = source_read_event(rings->options->catalog, sampler->system, sampler->event,
				  rings->diag);
	if (!event)
		return false;
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = (uint64_t)event->id;
	attr.sample_period = 1;
	return open_on_all_cpus(rings, index, &attr, sampler->filter, sampler->event);
}

static bool open_samplers(struct perf_rings *rings, bool giving_rows)
{
	for (size_t i = 0; i < rings->program->samplers.count; i++)
		if (rings->program->samplers.items[i].gives_rows == giving_rows &&
		    !open_sampler(rings, i))
			return false;
	return true;
}

/* Build ids are not asked for: on some kernels that damages the records of other tools. */
static bool open_changes(struct perf_rings *rings)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.mmap = 1,
					.mmap2 = 1,
					.comm = 1,
					.comm_exec = 1,
					.task = 1 };

	return open_on_all_cpus(rings, rings->program->samplers.count, &attr, NULL,
				"what processes map");
}

static bool set_layout(struct perf_rings *rings)
{
	struct buffer *setting = &rings->code.processes.scratch;
	uint64_t frames = PERF_MAX_STACK_DEPTH;

	if (!file_read(AT_FDCWD, "/proc/sys/kernel/perf_event_max_stack", setting))
		(void)text_number_after(buffer_contents(setting), "", &frames);
	rings->layout = (struct perf_layout){ .sample_type = SAMPLE_FIELDS,
					      .most_frames = (unsigned)frames };
	if (!rings->options->unwinds_dwarf)
		return true;
	rings->layout.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	rings->layout.sample_regs_user = unwind_register_mask();
	return rings->layout.sample_regs_user ||
	       diag_system(rings->diag, "--unwind dwarf needs x86-64 or arm64, and a histql that "
					"was not built without libdw");
}

static bool prepare(struct perf_rings *rings)
{
	struct rlimit files = { 0 };

	if (!pids_are_global())
		return diag_system(rings->diag, "cannot take samples or name user code from inside "
						"a PID namespace");
	rings->rings = calloc(2 * (size_t)rings->cpus, sizeof(*rings->rings));
	rings->events = calloc(perf_event_count(rings), sizeof(*rings->events));
	for (size_t i = 0; rings->events && i < perf_event_count(rings); i++)
		rings->events[i].fd = -1;
	if (!rings->rings || !rings->events)
		return diag_no_memory(rings->diag);
	(void)getrlimit(RLIMIT_NOFILE, &files);
	rings->code.processes.images.most_open = (size_t)(files.rlim_cur / OPEN_FILES_SHARE);
	rings->code.processes.images.wants_cfi = rings->options->unwinds_dwarf;
	rings->ready_fd = epoll_create1(EPOLL_CLOEXEC);
	return (rings->ready_fd >= 0 || cannot(rings, "wait for", "samples")) && set_layout(rings);
}

struct perf_rings *perf_rings_open(const struct program *program, const struct run_options *options,
				   struct trace_clock clock, struct diag *diag)
{
	struct perf_rings *rings = calloc(1, sizeof(*rings));

	if (!rings) {
		diag_no_memory(diag);
		return NULL;
	}
	*rings = (struct perf_rings){ .program = program,
				      .options = options,
				      .clock = clock,
				      .diag = diag,
				      .cpus = options->catalog->cpus,
				      .ready_fd = -1 };
	if (prepare(rings) && open_samplers(rings, false))
		return rings;
	perf_rings_close(rings);
	return NULL;
}

void perf_rings_close(struct perf_rings *rings)
{
	if (!rings)
		return;
	file_close(&rings->ready_fd);
	for (size_t i = 0; rings->rings && i < 2 * (size_t)rings->cpus; i++)
		if (rings->rings[i].page)
			(void)munmap(rings->rings[i].page, page_size() + rings->rings[i].size);
	for (size_t i = 0; rings->events && i < perf_event_count(rings); i++)
		file_close(&rings->events[i].fd);
	for (size_t i = 0; i < rings->queue.count; i++)
		user_code_drop(&rings->code, rings->queue.heap[i]);
	user_code_free(&rings->code);
	free(rings->queue.heap);
	free(rings->events);
	free(rings->rings);
	free(rings);
}

static bool switch_events(const struct perf_rings *rings, unsigned long request, size_t first,
			  size_t end)
{
	for (unsigned cpu = 0; cpu < rings->cpus; cpu++)
		for (size_t i = first; i < end; i++)
			if (perf_events_of(rings, cpu)[i].fd >= 0 &&
			    ioctl(perf_events_of(rings, cpu)[i].fd, request, 0))
				return cannot(rings, "switch", "an event");
	return true;
}

/* Changes are on their way already. Those that /proc shows too are applied again, in order. */
static bool read_processes(struct perf_rings *rings)
{
	struct pids all = { 0 };
	int error = pids_add_listed(&all, "/proc");
	bool is_busy;
	bool ok = !error || diag_system(rings->diag, "cannot list /proc: %s", strerror(error));

	for (size_t i = 0; ok && i < all.count; i++)
		ok = (processes_read(&rings->code.processes, (uint32_t)all.items[i],
				     all.items[i] == rings->options->scope_local_pid) ||
		      diag_no_memory(rings->diag)) &&
		     perf_rings_drain(rings, &is_busy);
	pids_free(&all);
	return ok;
}

/* Reading them takes long enough to show in a profile, or to let a ring overflow. */
static bool read_kernel_symbols(const struct perf_rings *rings)
{
	struct catalog *catalog = rings->options->catalog;
	uint64_t offset;

	LIST_EACH(sampler, rings->program->samplers)
		if (sampler->wants_stack || sampler->names_function)
			(void)catalog->ops->find_symbol(catalog, 0, &offset, rings->diag);
	return !rings->diag->failure;
}

bool perf_rings_start(struct perf_rings *rings)
{
	size_t samplers = rings->program->samplers.count;

	if (!read_kernel_symbols(rings) || !open_samplers(rings, true))
		return false;
	if (rings->program->names_user_code &&
	    (!open_changes(rings) ||
	     !switch_events(rings, PERF_EVENT_IOC_ENABLE, samplers, samplers + 1) ||
	     !read_processes(rings)))
		return false;
	return switch_events(rings, PERF_EVENT_IOC_ENABLE, 0, samplers);
}

bool perf_rings_stop(struct perf_rings *rings)
{
	return switch_events(rings, PERF_EVENT_IOC_DISABLE, 0, rings->program->samplers.count + 1);
}
