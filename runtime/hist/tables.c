#include "runtime/hist/tables.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/membarrier.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/clock.h"
#include "runtime/hist/deep_calls.h"
#include "runtime/hist/deltas.h"

/* Watching takes at most one part in WATCH_RATIO of the time, but happens once a minute. */
#define WATCH_RATIO 100
#define LONGEST_UNWATCHED (60 * SECOND)

/* A task, a soft and a hard interrupt and an NMI can each be amid their triggers. */
#define CONTEXTS_PER_CPU 4

struct table_state {
	const struct table *table;
	struct hist_file *file;
	struct hist_block block;   /* its text lasts only while its file is being read */
	struct hist_block earlier; /* the totals of the reading before, for an audit */
	size_t matches;		   /* blocks with its tag, in the latest reading */
	uint64_t most_hits, counted_drops;
	uint64_t settled_hits; /* merged, or counted as lost */
	bool has_deltas;
	struct deltas deltas;
	struct task_totals tasks;
};

/*
 * The kernel sorts and prints every table again each time that its buffer for the text proves too
 * small and doubles. The buffer belongs to the descriptor, so one that stays open pays only once.
 */
struct hist_file {
	struct path path;
	int fd;
	size_t triggers;
	bool has_results;
};

struct tables {
	const struct control *control;
	const struct program *program;
	struct losses *losses;
	struct diag *diag;
	struct table_state *states;
	struct hist_file *files;
	size_t file_count;
	uint64_t next_watch;
	uint64_t *audited; /* for each audit, the part of its sum that is accounted for */
	bool is_fresh;	   /* every table has been read since the last audit */
	bool has_last_reading, is_doubtful;
};

static struct hist_file *file_of(struct tables *tables, const struct table *table)
{
	struct path path =
		path_of_event(tables->program->instances[table->instance_id], table->event, "hist");
	struct hist_file *file = tables->files;

	for (; file < tables->files + tables->file_count; file++)
		if (!strcmp(file->path.text, path.text))
			return file;
	*file = (struct hist_file){ .path = path };
	file->fd = control_open_file(tables->control, &path, O_RDONLY);
	if (file->fd < 0) {
		control_failed(tables->control, "open", &path, errno, tables->diag);
		return NULL;
	}
	tables->file_count++;
	return file;
}

struct tables *tables_open(const struct control *control, const struct program *program,
			   struct losses *losses, struct diag *diag)
{
	size_t count = program->tables.count;
	struct tables *tables = calloc(1, sizeof(*tables));
	bool ok = tables != NULL;

	if (ok) {
		*tables = (struct tables){
			.control = control, .program = program, .losses = losses, .diag = diag
		};
		tables->states = calloc(count + 1, sizeof(*tables->states));
		tables->files = calloc(count + 1, sizeof(*tables->files));
		tables->audited = calloc(program->audits.count + 1, sizeof(*tables->audited));
		ok = tables->states && tables->files && tables->audited;
	}
	for (size_t i = 0; ok && i < count; i++) {
		struct table_state *state = &tables->states[i];

		state->table = &program->tables.items[i];
		state->file = file_of(tables, state->table);
		ok = state->file != NULL;
		if (ok) {
			state->file->triggers++;
			state->file->has_results |= state->table->partial != NULL;
		}
	}
	if (ok)
		return tables;
	diag_no_memory(diag);
	tables_close(tables);
	return NULL;
}

void tables_close(struct tables *tables)
{
	if (!tables)
		return;
	for (size_t i = 0; i < tables->file_count; i++)
		file_close(&tables->files[i].fd);
	for (size_t i = 0; tables->states && i < tables->program->tables.count; i++) {
		deltas_free(&tables->states[i].deltas);
		task_totals_free(&tables->states[i].tasks);
	}
	free(tables->states);
	free(tables->files);
	free(tables->audited);
	free(tables);
}

static bool has_long_text(const struct cells *cells)
{
	LIST_EACH(cell, *cells)
		if (cell->format == CELL_TEXT && (!cell->longest || cell->longest > 32))
			return true;
	return false;
}

static void suspect_interference(struct tables *tables, const struct table *table)
{
	tables->is_doubtful = true;
	loss_suspect(tables->losses, LOSS_INTERFERENCE, "another tool changed the triggers of ",
		     table->event);
}

static const char forged_warning[] = "some text looks like a part of the kernel's table of ";

/* Gives each table of `file` its block. False if the blocks cannot be told apart. */
static bool assign_blocks(struct tables *tables, const struct hist_file *file, struct text text)
{
	struct table_state *end = tables->states + tables->program->tables.count, *state;
	const struct table *any = NULL, *forgeable = NULL;
	struct hist_block block;
	size_t blocks = 0;

	for (state = tables->states; state < end; state++) {
		if (state->file != file)
			continue;
		state->matches = 0;
		any = state->table;
		if (has_long_text(&any->keys) || has_long_text(&any->saved))
			forgeable = any;
	}
	for (; hist_next_block(&text, &block); blocks++) {
		for (state = tables->states; state < end; state++) {
			if (state->file != file || !block.is_active ||
			    state->table->position != blocks ||
			    (state->table->tag && !text_contains(block.info, state->table->tag)))
				continue;
			state->block = block;
			state->matches++;
		}
	}
	if (!any || blocks == file->triggers)
		return true;
	tables->is_doubtful = true;
	if (forgeable && blocks > file->triggers)
		loss_suspect(tables->losses, LOSS_AMBIGUOUS_TEXT, forged_warning,
			     forgeable->purpose);
	else
		suspect_interference(tables, any);
	return false;
}

static bool merge_entries(struct tables *tables, struct table_state *state,
			  struct hist_reader *reader, struct executor *executor, uint64_t *hits)
{
	size_t first = state->table->keys.count, counters = 1 + state->table->sums.count;
	struct hist_entry entry;

	while (hist_reader_next(reader, &entry)) {
		*hits += entry.cells[first].bits;
		/* An entry shows just before its first hit is counted. */
		if (state->has_deltas ? !deltas_take(&state->deltas, &entry, first, counters)
				      : !entry.cells[first].bits)
			continue;
		if (!executor_merge(executor, state->table->partial, entry.cells))
			return false;
	}
	return !tables->diag->failure;
}

static enum hist_verdict add_up_deltas(struct table_state *state, struct hist_reader *reader)
{
	const struct table *table = state->table;
	struct hist_entry entry;

	while (hist_reader_next(reader, &entry))
		if (!deltas_add(&state->deltas, &entry, table->keys.count, 1 + table->sums.count))
			return HIST_NO_MEMORY;
	return hist_reader_start(reader, &state->block);
}

static bool merge_table(struct tables *tables, struct table_state *state, struct executor *executor,
			enum table_reading reading)
{
	const struct table *table = state->table;
	struct hist_reader *reader = hist_reader_new(table);
	enum hist_verdict verdict =
		reader ? hist_reader_start(reader, &state->block) : HIST_NO_MEMORY;
	uint64_t hits = 0;
	bool ok;

	state->has_deltas |= reading == READING_INTERVAL;
	state->deltas.late_sums = 0;
	if (verdict == HIST_CERTAIN && state->has_deltas)
		verdict = add_up_deltas(state, reader);
	ok = verdict != HIST_CERTAIN || merge_entries(tables, state, reader, executor, &hits);
	hist_reader_free(reader);
	if (!ok || verdict == HIST_NO_MEMORY)
		return diag_no_memory(tables->diag);
	if (verdict == HIST_MALFORMED)
		return diag_system(tables->diag, "%s/%s is not laid out as expected",
				   tables->control->root, state->file->path.text);
	if (verdict == HIST_AMBIGUOUS) {
		loss_catch_up(tables->losses, LOSS_AMBIGUOUS_TEXT, state->block.hits,
			      &state->settled_hits, forged_warning, table->purpose);
		return true;
	}
	if (reading == READING_LAST && hits != state->block.hits)
		return diag_system(tables->diag, "the entries of %s/%s do not add up to its hits",
				   tables->control->root, state->file->path.text);
	if (reading == READING_LAST)
		tables->losses->events[LOSS_LATE_EVENT] += state->deltas.late_sums;
	state->settled_hits = hits;
	return true;
}

/*
 * Short of memory to sort a table, the kernel prints hits and no entries. So it does when the first
 * hit comes just as it prints, but not twice.
 */
static int fetch(const struct hist_file *file, struct buffer *text)
{
	for (int tries = 0; tries < 3; tries++) {
		int error =
			lseek(file->fd, 0, SEEK_SET) < 0 ? errno : file_read_rest(file->fd, text);
		struct text rest = buffer_contents(text);
		struct hist_block block;
		bool is_unsorted = false;

		while (!error && hist_next_block(&rest, &block))
			is_unsorted |= block.hits && !block.entries && !block.body.length;
		if (!is_unsorted)
			return error;
	}
	return ENOMEM;
}

/* With no executor, only the totals are read. */
static bool read_file(struct tables *tables, struct hist_file *file, struct executor *executor,
		      enum table_reading reading)
{
	struct buffer text = { 0 };
	int error = fetch(file, &text);
	/* The event is gone, which leaves no blocks. */
	bool ok = !error || error == ENODEV ||
		  control_failed(tables->control, "read", &file->path, error, tables->diag);
	bool is_assigned = ok && assign_blocks(tables, file, buffer_contents(&text));

	for (size_t i = 0; ok && is_assigned && i < tables->program->tables.count; i++) {
		struct table_state *state = &tables->states[i];
		const struct table *table = state->table;

		if (state->file != file)
			continue;
		if (!state->matches || state->block.hits < state->most_hits) {
			suspect_interference(tables, table);
			continue;
		}
		if (!table->drops_are_harmless)
			loss_catch_up(tables->losses, LOSS_TABLE_FULL, state->block.dropped,
				      &state->counted_drops,
				      "events are being dropped from the kernel's table of ",
				      table->purpose);
		if (executor && table->partial)
			ok = merge_table(tables, state, executor, reading);
		if (ok && reading == READING_LAST && table->is_read_by_task)
			ok = task_totals_read(&state->tasks, state->block.body,
					      state->block.entries) ||
			     diag_no_memory(tables->diag);
		state->most_hits = state->block.hits;
	}
	buffer_free(&text);
	return ok;
}

bool tables_read(struct tables *tables, struct executor *executor, enum table_reading reading)
{
	for (size_t i = 0; i < tables->file_count; i++)
		if ((reading != READING_INTERVAL || tables->files[i].has_results) &&
		    !read_file(tables, &tables->files[i], executor, reading))
			return false;
	tables->has_last_reading = reading == READING_LAST;
	tables->is_fresh = reading != READING_INTERVAL;
	return true;
}

bool tables_watch(struct tables *tables)
{
	uint64_t start = clock_now(), rest;

	if (start < tables->next_watch)
		return true;
	if (!tables_read(tables, NULL, READING_ONLY))
		return false;
	rest = (clock_now() - start) * WATCH_RATIO;
	tables->next_watch = start + (rest < LONGEST_UNWATCHED ? rest : LONGEST_UNWATCHED);
	return true;
}

/* Totals only grow, so those of two readings bound what an audit's sum was between them. */
enum estimate {
	ESTIMATE_EXACT, /* the latest reading, for events that have stopped */
	ESTIMATE_MOST,
	ESTIMATE_LEAST,
	ESTIMATE_CLOSE, /* no more than the least but for the events in flight, and mostly nearer */
};

/* The kernel prints a table's Hits last, so they are newer than all of the tables before it. */
static bool is_read_after_all_added(const struct tables *tables, const struct audit *audit,
				    const struct table_state *state)
{
	LIST_EACH(term, audit->terms) {
		const struct table_state *other = &tables->states[term->table];

		if (term->sign > 0 &&
		    (other->file == state->file ? other->table->position >= state->table->position
						: other->file > state->file))
			return false;
	}
	return true;
}

static int64_t audit_sum(const struct tables *tables, const struct audit *audit,
			 enum estimate estimate)
{
	int64_t sum = 0;

	if (audit->of_deep_tasks)
		return (int64_t)deep_calls_count(
			&tables->states[audit->terms.items[0].table].tasks,
			&tables->states[audit->terms.items[1].table].tasks);
	LIST_EACH(term, audit->terms) {
		const struct table_state *state = &tables->states[term->table];
		bool takes_earlier = estimate != ESTIMATE_EXACT &&
				     (term->sign > 0) != (estimate == ESTIMATE_MOST);
		const struct hist_block *block;

		takes_earlier |= estimate == ESTIMATE_CLOSE && !term->entries &&
				 is_read_after_all_added(tables, audit, state);
		block = takes_earlier ? &state->earlier : &state->block;
		sum += term->sign * (int64_t)(term->entries ? block->entries : block->hits);
	}
	return sum;
}

static uint64_t *audited(const struct tables *tables, const struct audit *audit)
{
	return &tables->audited[audit - tables->program->audits.items];
}

static bool shows_losses(const struct tables *tables, const struct audit *audit, int64_t sum)
{
	return sum > (int64_t)(*audited(tables, audit) + audit->slack);
}

static void count_losses(const struct tables *tables, const struct audit *audit, int64_t sum)
{
	if (tables->is_doubtful || !shows_losses(tables, audit, sum))
		return;
	tables->losses->events[audit->cause] += (uint64_t)sum - *audited(tables, audit);
	*audited(tables, audit) = (uint64_t)sum;
}

bool tables_audit(struct tables *tables)
{
	if (!tables->has_last_reading && !tables_read(tables, NULL, READING_LAST))
		return false;
	LIST_EACH(audit, tables->program->audits)
		count_losses(tables, audit, audit_sum(tables, audit, ESTIMATE_EXACT));
	return true;
}

static bool read_again(struct tables *tables)
{
	bool ok;

	for (size_t i = 0; i < tables->program->tables.count; i++)
		tables->states[i].earlier = tables->states[i].block;
	ok = tables_read(tables, NULL, READING_ONLY);
	tables->is_fresh = false;
	return ok;
}

bool tables_start_audit(struct tables *tables)
{
	if (!tables_read(tables, NULL, READING_ONLY) ||
	    (tables->program->audits.count && !read_again(tables)))
		return false;
	LIST_EACH(audit, tables->program->audits) {
		int64_t most = audit_sum(tables, audit, ESTIMATE_MOST);

		*audited(tables, audit) = most > 0 ? (uint64_t)most : 0;
	}
	tables->is_fresh = false;
	return true;
}

bool tables_audit_running(struct tables *tables, bool is_last)
{
	int64_t in_flight = CONTEXTS_PER_CPU * (int64_t)sysconf(_SC_NPROCESSORS_CONF);
	bool is_suspect = false;

	if (!tables->is_fresh &&
	    !(is_last ? tables_read(tables, NULL, READING_ONLY) : tables_watch(tables)))
		return false;
	LIST_EACH(audit, tables->program->audits)
		is_suspect |= tables->is_fresh &&
			      shows_losses(tables, audit, audit_sum(tables, audit, ESTIMATE_EXACT));
	tables->is_fresh = false;
	if (!is_suspect)
		return true;
	/* After a grace period, each event that one table has counted has reached the others. */
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0))
		clock_pause(100 * MILLISECOND);
	if (!read_again(tables))
		return false;
	LIST_EACH(audit, tables->program->audits) {
		count_losses(tables, audit, audit_sum(tables, audit, ESTIMATE_LEAST));
		count_losses(tables, audit, audit_sum(tables, audit, ESTIMATE_CLOSE) - in_flight);
	}
	return true;
}

uint64_t tables_unreadable(const struct tables *tables)
{
	uint64_t count = 0;

	for (size_t i = 0; i < tables->program->tables.count; i++)
		if (tables->states[i].table->counts_unreadable)
			count += tables->states[i].most_hits;
	return count;
}

uint64_t tables_hits(const struct tables *tables)
{
	uint64_t most = 0;

	for (size_t i = 0; i < tables->program->tables.count; i++)
		if (tables->states[i].most_hits > most)
			most = tables->states[i].most_hits;
	return most;
}

uint64_t tables_instructions(const struct tables *tables)
{
	uint64_t instructions = 0;

	LIST_EACH(cost, tables->program->costs.events) {
		uint64_t events = 0;

		LIST_EACH(table, cost->tables)
			if (tables->states[*table].most_hits > events)
				events = tables->states[*table].most_hits;
		instructions += events * cost->in_triggers;
	}
	return instructions;
}
