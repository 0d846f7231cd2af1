/* source/files/text/survey.c - the first pass over a text: its tables, its blocks, and its faults.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "source/files/foreign.h"
#include "source/files/text/text.h"
#include "source/lookup.h"

enum {
	BLOCK_BYTES = 1 << 16,
	FARTHEST_STACK = 1 << 20, /* bytes after its event */
	MOST_TABLES = 10000,
	LINES_BETWEEN_CHECKS = 1 << 14,
	PRECEDENT_BLOCKS = 16,
	TASK_REACH = 32, /* the pid begins within so many bytes */
};

/* Lines of one kind. */
struct tally {
	uint64_t count, first;
};

struct survey {
	struct text_trace *file;
	struct diag *diag;
	struct line line;
	struct dialect before; /* that line */
	enum line_kind last_kind;
	struct table *last_table;
	uint64_t time; /* of the last event */
	uint64_t event_offset;
	bool may_go_on; /* the last event, on further lines; and nothing else has come since */
	uint64_t events, promised;
	unsigned promised_cpus;
	bool has_header, is_in_trace, is_in_stack, has_overwritten, is_capture;
	struct block *stack_owner; /* has the event of the stack that is being read */

	struct pair last_pair; /* of a doubtful line */
	struct tally pending;  /* unknown lines that are damage if the trace goes on after them */
	struct join open_join; /* the last event and those lines, if they may be one; else zeros */
	LIST(struct join) joins;
	struct tally joinable, joined;
	struct tally unreadable, around, losses, doubtful, crowded, user_stacks;
	bool is_timeless, is_taskless, is_in_ticks, has_short_comm;
};

static void tally_add(struct tally *tally, struct tally more)
{
	if (more.count && (!tally->count || more.first < tally->first))
		tally->first = more.first;
	tally->count += more.count;
}

static struct tally this_line(const struct survey *survey)
{
	return (struct tally){ 1, survey->file->reader.number };
}

static void add_gap(struct survey *survey, enum loss_cause cause, uint64_t time, uint64_t events)
{
	struct text_trace *file = survey->file;
	struct gap *last = file->gaps.count ? &file->gaps.items[file->gaps.count - 1] : NULL;

	if (last && !last->table && last->cause == cause && last->time == time)
		last->events += events;
	else
		LIST_PUSH(&file->arena, file->gaps, (struct gap){ time, events, cause, NULL });
}

static void add_unreadable(struct survey *survey, struct tally lines, uint64_t time)
{
	tally_add(&survey->unreadable, lines);
	if (lines.count)
		add_gap(survey, LOSS_UNREADABLE_LINE, time, lines.count);
}

/* Such lines may be the rest of the last event's message. finish() sees whether that is sure. */
static void settle_pending(struct survey *survey, bool is_damage)
{
	if (!survey->pending.count)
		return;
	if (is_damage && survey->open_join.end) {
		LIST_PUSH(&survey->file->arena, survey->joins, survey->open_join);
		tally_add(&survey->joinable, survey->pending);
	}
	survey->open_join = (struct join){ 0 };
	tally_add(is_damage ? &survey->unreadable : &survey->around, survey->pending);
	if (is_damage)
		LIST_PUSH(&survey->file->arena, survey->file->gaps,
			  (struct gap){ survey->time, survey->pending.count, LOSS_UNREADABLE_LINE,
					survey->last_table });
	survey->pending.count = 0;
}

static struct cpu *cpu_of(struct survey *survey)
{
	struct text_trace *file = survey->file;

	while (file->cpus.count <= survey->line.cpu)
		LIST_PUSH(&file->arena, file->cpus, (struct cpu){ 0 });
	return &file->cpus.items[survey->line.cpu];
}

static void add_loss(struct survey *survey)
{
	const struct line *line = &survey->line;
	/* A number that no buffer could have lost must not wrap the sum round. */
	uint64_t lost = line->lost < UINT32_MAX * UINT64_C(256) ? line->lost : 0;

	if (!lost && line->cpu == MOST_CPUS && survey->has_overwritten)
		return;
	tally_add(&survey->losses, this_line(survey));
	add_gap(survey, LOSS_RECORDING,
		line->kind == LINE_LOST && line->cpu < MOST_CPUS ? cpu_of(survey)->time : 0,
		lost ? lost : 1);
}

static void add_to_block(struct survey *survey, const struct table *table)
{
	struct text_trace *file = survey->file;
	const struct line *line = &survey->line;
	struct block *block =
		file->blocks.count ? &file->blocks.items[file->blocks.count - 1] : NULL;
	struct cpu *cpu = cpu_of(survey);

	if (!block || line->offset - block->offset >= BLOCK_BYTES) {
		if (block)
			block->end = line->offset;
		LIST_PUSH(&file->arena, file->blocks,
			  (struct block){ .offset = line->offset,
					  .time = line->time,
					  .dialect = survey->before });
		block = &file->blocks.items[file->blocks.count - 1];
	}
	if (line->time < block->time)
		block->time = line->time;
	if (line->time > file->last_time)
		file->last_time = line->time;
	block->tables |= table_bit(table);
	cpu->time = survey->time = line->time;
	cpu->offset = line->offset;
	cpu->has_taskless |= line->is_of_graph && line->pid == NO_TASK;
	cpu->block = file->blocks.count;
}

static inline void add_value(struct column *column, const struct pair *pair)
{
	column->shapes |= pair->shape;
	column->values++;
	if (pair->shape & SHAPE_DIGITS)
		column->last_digits |= 1U << pair->bits % 10;
	if (pair->value.length > column->longest)
		column->longest = pair->value.length;
}

static void add_column(struct survey *survey, struct columns *columns, const struct pair *pair)
{
	struct arena *arena = &survey->file->arena;
	struct text key = { arena_text(arena, pair->key.bytes, pair->key.length),
			    pair->key.length };
	bool is_of_line = (uintptr_t)pair->key.bytes - (uintptr_t)survey->line.message.bytes <
			  survey->line.message.length;

	/* A second key of one name is told from the first only by its place. */
	LIST_EACH(other, columns->list)
		columns->is_irregular |= texts_equal(other->key, key);
	LIST_PUSH(arena, columns->list,
		  (struct column){ .key = key,
				   .known_key = is_of_line ? key.bytes : pair->key.bytes,
				   .first_line = survey->file->reader.number });
}

/* Adds the pairs from number `first` on. Those before it have filled the first columns. */
static void add_other_values(struct survey *survey, struct columns *columns,
			     const struct pairs *pairs, size_t first)
{
	uint64_t previous = first ? UINT64_C(1) << (first - 1) : 0;
	uint64_t taken = first ? previous | (previous - 1) : 0;

	for (const struct pair *pair = pairs->items + first; pair < pairs->items + pairs->count;
	     pair++) {
		uint64_t before = taken;
		struct column *column = columns_match(columns, pair, &taken);

		if (!column && columns->list.count == MOST_COLUMNS) {
			survey->crowded =
				survey->crowded.count ? survey->crowded : this_line(survey);
			continue;
		}
		if (!column) {
			add_column(survey, columns, pair);
			column = columns_match(columns, pair, &taken);
		}
		columns->is_irregular |= (taken & (taken + 1)) != 0;
		column->follows |= previous;
		previous = taken ^ before;
		add_value(column, pair);
	}
}

static void add_values(struct survey *survey, struct columns *columns, const struct pairs *pairs)
{
	size_t done = 0,
	       both = pairs->count < columns->list.count ? pairs->count : columns->list.count;
	struct column *in_order = columns->list.items;

	if (!columns->lines++) {
		columns->first_line = survey->file->reader.number;
		columns->first_time = survey->line.time;
		columns->fewest = pairs->count;
	}
	columns->is_irregular |=
		!pairs->is_plain || pairs->count != columns->fewest || pairs->count > MOST_COLUMNS;
	if (pairs->count < columns->fewest)
		columns->fewest = pairs->count;
	for (; done < both && column_has_key(&in_order[done], &pairs->items[done]); done++) {
		in_order[done].follows |= UINT64_C(1) << done >> 1;
		add_value(&in_order[done], &pairs->items[done]);
	}
	if (done < pairs->count)
		add_other_values(survey, columns, pairs, done);
}

static struct text kept(struct survey *survey, struct text text)
{
	if (text.bytes)
		text.bytes = arena_text(&survey->file->arena, text.bytes, text.length);
	return text;
}

/*
 * The file's last line has no newline. It is cut if it lacks a field, and whole if its last value
 * is as long as any in that column; else has_precedent() decides. Returns whether it gives a row.
 */
static bool judge_last_line(struct survey *survey, struct table *table, struct columns *columns,
			    const struct pairs *pairs)
{
	const struct pair *last = pairs->count ? &pairs->items[pairs->count - 1] : NULL;
	const struct text message = survey->line.message;
	const struct column *column = NULL;
	uint64_t taken = 0;

	if ((columns == &table->loose && table->fitting.lines) || pairs->count < columns->fewest)
		return false;
	for (size_t i = 0; i < pairs->count; i++)
		column = columns_match(columns, &pairs->items[i], &taken);
	if (column && last->value.length >= column->longest)
		return true;
	/* A bracket of the template has closed it. */
	if (columns == &table->fitting && strcmp(table->system, "ftrace") != 0 &&
	    strchr("])", peek(message, message.length - 1) ?: ' '))
		return true;
	if (survey->line.is_call)
		return true;
	survey->doubtful = this_line(survey);
	if (last)
		survey->last_pair = (struct pair){ .key = kept(survey, last->key),
						   .value = kept(survey, last->value) };
	return true;
}

/* Whether a line shortly before the doubtful one ends in its value, and none goes on from that. */
static bool has_precedent(struct survey *survey)
{
	struct text_trace *file = survey->file;
	const struct pair *doubtful = &survey->last_pair;
	size_t count = file->blocks.count;
	const struct block *from =
		&file->blocks.items[count > PRECEDENT_BLOCKS ? count - PRECEDENT_BLOCKS : 0];
	bool is_found = false;
	struct pairs pairs;
	struct line line;

	lines_seek(&file->reader, from->offset, file->size, from->dialect);
	while (doubtful->value.length && lines_next(&file->reader, &line, survey->diag)) {
		struct pair *last;

		if (line.kind != LINE_EVENT || !line.has_end ||
		    table_find(file, line.name) != survey->last_table)
			continue;
		(void)table_split(survey->last_table, &line, &pairs);
		if (!pairs.count)
			continue;
		last = &pairs.items[pairs.count - 1];
		if (last->shape == SHAPE_UNREAD)
			value_infer(last);
		if (!texts_equal(last->key, doubtful->key) ||
		    !take_text(&last->value, doubtful->value))
			continue;
		if (last->value.length)
			return false;
		is_found = true;
	}
	return is_found;
}

static bool add_event(struct survey *survey)
{
	struct text_trace *file = survey->file;
	const struct line *line = &survey->line;
	struct table *table = survey->last_table;
	struct columns *columns;
	struct pairs pairs;

	settle_pending(survey, survey->is_in_trace);
	if (!table || !texts_equal((struct text){ table->name, table->hh.keylen }, line->name))
		table = table_find(file, line->name);
	if (!table && HASH_COUNT(file->tables) == MOST_TABLES)
		return diag_system(survey->diag,
				   "%s has more than %d kinds of events by line %" PRIu64,
				   file->path, MOST_TABLES, file->reader.number);
	survey->last_table = table = table ? table : table_add(file, line->name, survey->diag);
	if (!table)
		return false;
	columns = table_split(table, line, &pairs);
	for (size_t i = 0; i < pairs.count; i++)
		if (pairs.items[i].shape == SHAPE_UNREAD)
			value_infer(&pairs.items[i]);
	if (!line->has_end && !judge_last_line(survey, table, columns, &pairs)) {
		add_unreadable(survey, this_line(survey), survey->time);
		file->size = line->offset;
		return true;
	}
	/* A text that is not the last value makes its line lack the rest of the template. */
	survey->may_go_on = !line->is_of_graph && !line->runs_on &&
			    (!pairs.count ||
			     (pairs.items[pairs.count - 1].shape &
			      (SHAPE_TEXT | SHAPE_EMPTY | SHAPE_SHORT_HEX)) ||
			     (columns == &table->loose && table->templates.count));
	survey->event_offset = line->offset;
	add_values(survey, columns, &pairs);
	add_to_block(survey, table);
	survey->events++;
	survey->is_in_trace = true;
	survey->is_in_ticks |= line->is_in_ticks;
	survey->has_short_comm |= line->has_short_comm;
	survey->is_timeless |= !line->has_time;
	return true;
}

static void add_stack(struct survey *survey)
{
	struct text_trace *file = survey->file;
	const struct cpu *cpu = cpu_of(survey);

	settle_pending(survey, survey->is_in_trace);
	survey->events++;
	survey->stack_owner = NULL;
	if (survey->line.kind == LINE_USER_STACK)
		tally_add(&survey->user_stacks, this_line(survey));
	else if (cpu->block && survey->line.offset - cpu->offset < FARTHEST_STACK)
		survey->stack_owner = &file->blocks.items[cpu->block - 1];
}

static void add_frame(struct survey *survey)
{
	const struct line_reader *reader = &survey->file->reader;

	if (!survey->is_in_stack || !survey->line.has_end)
		add_unreadable(survey, this_line(survey), survey->time);
	else if (survey->stack_owner &&
		 reader->start + reader->at - survey->stack_owner->offset < 2 * FARTHEST_STACK)
		survey->stack_owner->stacks_end = reader->start + reader->at;
}

static void add_context(struct survey *survey)
{
	const struct line *line = &survey->line;
	struct arena *arena = &survey->file->arena;
	struct cpu *cpu = cpu_of(survey);
	struct context context = { .pid = NO_TASK };

	if (!cpu->contexts.count)
		LIST_PUSH(arena, cpu->contexts, context);
	context = cpu->contexts.items[cpu->contexts.count - 1];
	if (line->kind == LINE_SWITCH) {
		/* Only the first switch tells whose the lines before it were. */
		for (size_t i = 0; context.pid == NO_TASK && i < cpu->contexts.count; i++) {
			cpu->contexts.items[i].pid = line->pid;
			cpu->contexts.items[i].comm = kept(survey, line->comm);
		}
		context = (struct context){ .pid = line->next_pid,
					    .comm = kept(survey, line->next_comm) };
		survey->has_short_comm |= line->has_short_comm;
	} else if (line->kind == LINE_INTERRUPT) {
		context.interrupts++;
	} else if (context.interrupts) {
		context.interrupts--;
	}
	context.offset = line->offset;
	LIST_PUSH(arena, cpu->contexts, context);
}

static bool starts_like_event(struct text text)
{
	for (size_t i = 0; i < TASK_REACH; i++)
		if (peek(text, i) == '-' && is_digit(peek(text, i + 1)))
			return true;
	return false;
}

static void add_pending(struct survey *survey)
{
	const struct line_reader *reader = &survey->file->reader;
	struct join join = { survey->event_offset, reader->start + reader->at };

	survey->may_go_on &= survey->line.has_end && join.end - join.offset < LONGEST_LINE &&
			     !reader->dialect.is_html && reader->dialect.newline == '\n' &&
			     !memchr(survey->line.message.bytes, '\0', survey->line.message.length);
	survey->open_join = survey->may_go_on ? join : (struct join){ 0 };
	tally_add(&survey->pending, this_line(survey));
}

/* What stands before a trace or after it is no part of it, unless it is a last line that was cut.
 */
static void add_unknown(struct survey *survey)
{
	bool follows_event = survey->last_kind == LINE_EVENT || survey->last_kind == LINE_FRAME;
	/* Until the header's count is reached, that count will tell. */
	bool is_judged_later = survey->may_go_on && survey->events < survey->promised;

	if (follows_event && (!survey->line.has_end ||
			      (starts_like_event(survey->line.message) && !is_judged_later)))
		add_unreadable(survey, this_line(survey), survey->time);
	else if (survey->line.kind == LINE_UNKNOWN)
		add_pending(survey);
	else
		tally_add(&survey->around, this_line(survey));
}

static bool add_line(struct survey *survey)
{
	const struct line *line = &survey->line;

	switch (line->kind) {
	case LINE_NOTHING:
		/* A marker's further lines can look like comments. */
		if (line->message.length && survey->may_go_on &&
		    !strcmp(survey->last_table->name, "print"))
			add_pending(survey);
		break;
	case LINE_TRACER:
		settle_pending(survey, false);
		survey->has_header = survey->is_in_trace = true;
		survey->has_overwritten = false;
		break;
	case LINE_ENTRIES:
		survey->promised += line->count;
		survey->promised_cpus = line->cpu;
		if (line->lost)
			add_loss(survey);
		survey->has_overwritten = line->lost;
		break;
	case LINE_MARK:
		survey->is_capture = true;
		break;
	case LINE_EVENT:
		return add_event(survey);
	case LINE_STACK:
	case LINE_USER_STACK:
		add_stack(survey);
		break;
	case LINE_FRAME:
		add_frame(survey);
		break;
	case LINE_SWITCH:
	case LINE_INTERRUPT:
	case LINE_INTERRUPT_END:
		add_context(survey);
		break;
	case LINE_LOST:
		add_loss(survey);
		break;
	case LINE_DAMAGED:
		add_unreadable(survey, this_line(survey), survey->time);
		break;
	case LINE_CONSOLE:
		if (line->has_end)
			tally_add(&survey->around, this_line(survey));
		else
			add_unknown(survey);
		break;
	case LINE_UNKNOWN:
		add_unknown(survey);
	}
	return true;
}

static int compare_blocks(const void *a, const void *b)
{
	const struct block *first = a, *second = b;

	if (first->time != second->time)
		return first->time < second->time ? -1 : 1;
	return first->offset < second->offset ? -1 : first->offset > second->offset;
}

static int compare_gaps(const void *a, const void *b)
{
	const struct gap *first = a, *second = b;

	return first->time < second->time ? -1 : first->time > second->time;
}

static void finish_tables(struct survey *survey)
{
	struct text_trace *file = survey->file;
	struct event_name *names =
		NEW_ARRAY(&file->arena, struct event_name, HASH_COUNT(file->tables));

	file->names.items = names;
	for (struct table *table = file->tables; table; table = table->hh.next) {
		bool is_debug_feature = table->known->split == s390dbf_split;

		if (table->fitting.lines)
			add_unreadable(
				survey,
				(struct tally){ table->loose.lines, table->loose.first_line },
				table->loose.first_time);
		table_make_event(&file->arena, table, !is_debug_feature);
		names[file->names.count++] = (struct event_name){ table->system, table->name };
		/* Its times count from 1970. */
		file->recording.catalog.has_wall_clock =
			is_debug_feature && HASH_COUNT(file->tables) == 1;
	}
	lookup_sort(names, file->names.count);
}

static void note_lines(const struct survey *survey, struct tally lines, const char *one,
		       const char *several)
{
	const char *path = survey->file->path;

	if (lines.count == 1)
		diag_note(survey->diag, "line %" PRIu64 " of %s %s", lines.first, path, one);
	else if (lines.count)
		diag_note(survey->diag, "%" PRIu64 " lines of %s %s; the first is line %" PRIu64,
			  lines.count, path, several, lines.first);
}

static void report(const struct survey *survey)
{
	const char *path = survey->file->path;

	note_lines(survey, survey->unreadable, "cannot be read", "cannot be read");
	note_lines(survey, survey->doubtful, "has no newline, so its last value may be cut short",
		   "");
	note_lines(survey, survey->losses, "says that events were lost",
		   "say that events were lost");
	note_lines(survey, survey->around, "is no part of the trace, and was skipped",
		   "are no part of the trace, and were skipped");
	note_lines(survey, survey->joined, "was read as the rest of the message before it",
		   "were read as the rest of the message before them");
	note_lines(survey, survey->user_stacks, "begins a user stack, which is not read",
		   "begin user stacks, which are not read");
	note_lines(survey, survey->crowded,
		   "is the first with more keys than a table has room for: "
		   "look for the rest in `text`",
		   "");
	if (survey->is_timeless)
		diag_note(survey->diag,
			  "%s has no times, so ts is 0; the option funcgraph-abstime adds them",
			  path);
	if (survey->is_taskless)
		diag_note(survey->diag,
			  "%s does not name the task of each call, so pid may be 0; the option "
			  "funcgraph-proc adds them",
			  path);
	if (survey->is_in_ticks)
		diag_note(survey->diag, "times in %s are ticks of its clock, not nanoseconds",
			  path);
	if (survey->has_short_comm)
		diag_note(survey->diag, "the form of %s cuts `comm` short, at 7 or 8 bytes", path);
}

/* The file `trace` of one CPU has a header that counts the events of all. */
static void count_missing(struct survey *survey)
{
	const struct text_trace *file = survey->file;
	size_t cpus = 0;

	if (survey->events >= survey->promised || survey->unreadable.count || survey->is_capture ||
	    file->reader.dialect.has_tracer)
		return;
	diag_note(survey->diag,
		  "%s holds %" PRIu64 " of the %" PRIu64 " events that its header counts",
		  file->path, survey->events, survey->promised);
	LIST_EACH(cpu, file->cpus)
		cpus += cpu->block > 0;
	if (!survey->losses.count && (cpus > 1 || survey->promised_cpus == 1))
		add_gap(survey, LOSS_RECORDING, 0,
			survey->promised - survey->events < UINT32_MAX
				? survey->promised - survey->events
				: 1);
}

static bool finish(struct survey *survey, const struct recording_input *input)
{
	struct text_trace *file = survey->file;

	settle_pending(survey, (survey->has_header && !survey->events) ||
				       survey->events < survey->promised);
	if (!file->blocks.count && survey->has_header && survey->unreadable.count)
		return diag_system(survey->diag,
				   "no event of %s can be read, from line %" PRIu64 " on",
				   file->path, survey->unreadable.first);
	if (!file->blocks.count && !survey->has_header)
		return foreign_refuse(input, survey->diag);
	finish_tables(survey);
	count_missing(survey);
	LIST_EACH(gap, file->gaps)
		gap->table = survey->events == survey->promised ? gap->table : NULL;
	if (survey->doubtful.count && has_precedent(survey))
		survey->doubtful.count = 0;
	if (survey->doubtful.count)
		add_gap(survey, LOSS_UNREADABLE_LINE, survey->time, 1);
	LIST_EACH(cpu, file->cpus)
		survey->is_taskless |= cpu->has_taskless && (!cpu->contexts.count ||
							     cpu->contexts.items[0].pid == NO_TASK);
	if (file->blocks.count) {
		file->blocks.items[file->blocks.count - 1].end = file->size;
		qsort(file->blocks.items, file->blocks.count, sizeof(struct block), compare_blocks);
	}
	if (file->gaps.count)
		qsort(file->gaps.items, file->gaps.count, sizeof(struct gap), compare_gaps);
	file->recording.catalog.cpus = file->cpus.count ? (unsigned)file->cpus.count : 1;
	report(survey);
	return !survey->diag->failure;
}

static bool read_lines(struct survey *survey, const struct recording_input *input)
{
	struct line_reader *reader = &survey->file->reader;
	const struct line *line = &survey->line;

	for (size_t count = 1; lines_next(reader, &survey->line, survey->diag); count++) {
		if (!add_line(survey) || (!(count % LINES_BETWEEN_CHECKS) &&
					  !recording_goes_on(input->stop, survey->diag)))
			return false;
		survey->before = reader->dialect;
		survey->last_kind = line->kind;
		if (line->kind != LINE_EVENT && line->kind != LINE_UNKNOWN &&
		    line->kind != LINE_NOTHING)
			survey->may_go_on = false;
		if (line->kind != LINE_FRAME && line->kind != LINE_CONSOLE &&
		    line->kind != LINE_NOTHING)
			survey->is_in_stack =
				line->kind == LINE_STACK || line->kind == LINE_USER_STACK;
	}
	return !survey->diag->failure;
}

bool survey_read(struct text_trace *file, const struct recording_input *input, struct diag *diag)
{
	const struct survey fresh = { .file = file, .diag = diag, .before = file->reader.dialect };
	struct survey survey = fresh;
	struct tally joined;

	if (!read_lines(&survey, input))
		return false;
	/* With every event there that the header counts, other lines are parts of their texts. */
	joined = survey.events == survey.promised ? survey.joinable : (struct tally){ 0 };
	if (joined.count) {
		HASH_CLEAR(hh, file->tables);
		file->blocks.count = file->gaps.count = file->cpus.count = 0;
		file->reader.joins.items = survey.joins.items;
		file->reader.joins.count = survey.joins.count;
		lines_seek(&file->reader, 0, file->size = input->size, fresh.before);
		survey = fresh;
		if (!read_lines(&survey, input))
			return false;
	}
	survey.joined = joined;
	return finish(&survey, input);
}
