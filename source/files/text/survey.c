/* source/files/text/survey.c - the first pass over a text: its tables and its blocks. */
#include "source/files/text/survey.h"

#include <inttypes.h>
#include <stdlib.h>

#include "source/files/foreign.h"
#include "source/lookup.h"

enum {
	BLOCK_BYTES = 1 << 16,
	FARTHEST_STACK = 1 << 20, /* bytes after its event */
	MOST_TABLES = 10000,
	LINES_BETWEEN_CHECKS = 1 << 14,
};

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

static bool add_event(struct survey *survey)
{
	struct text_trace *file = survey->file;
	const struct line *line = &survey->line;
	struct table *table = survey->last_table;
	struct columns *columns;
	struct pairs pairs;

	faults_settle_pending(survey, survey->is_in_trace);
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
	if (!line->has_end && !faults_judge_last_line(survey, table, columns, &pairs)) {
		faults_add_unreadable(survey, this_line(survey), survey->time);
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

	faults_settle_pending(survey, survey->is_in_trace);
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
		faults_add_unreadable(survey, this_line(survey), survey->time);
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

static bool add_line(struct survey *survey)
{
	const struct line *line = &survey->line;

	switch (line->kind) {
	case LINE_NOTHING:
		/* A marker's further lines can look like comments. */
		if (line->message.length && survey->may_go_on &&
		    !strcmp(survey->last_table->name, "print"))
			faults_add_pending(survey);
		break;
	case LINE_TRACER:
		faults_settle_pending(survey, false);
		survey->has_header = survey->is_in_trace = true;
		survey->has_overwritten = false;
		break;
	case LINE_ENTRIES:
		survey->promised += line->count;
		survey->promised_cpus = line->cpu;
		if (line->lost)
			faults_add_loss(survey);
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
		faults_add_loss(survey);
		break;
	case LINE_DAMAGED:
		faults_add_unreadable(survey, this_line(survey), survey->time);
		break;
	case LINE_CONSOLE:
		if (line->has_end)
			tally_add(&survey->around, this_line(survey));
		else
			faults_add_unknown(survey);
		break;
	case LINE_UNKNOWN:
		faults_add_unknown(survey);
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

static void finish_tables(struct survey *survey)
{
	struct text_trace *file = survey->file;
	struct event_name *names =
		NEW_ARRAY(&file->arena, struct event_name, HASH_COUNT(file->tables));

	file->names.items = names;
	for (struct table *table = file->tables; table; table = table->hh.next) {
		bool is_debug_feature = table->known->split == s390dbf_split;

		if (table->fitting.lines)
			faults_add_unreadable(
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

static bool finish(struct survey *survey, const struct recording_input *input)
{
	struct text_trace *file = survey->file;

	faults_settle_pending(survey, (survey->has_header && !survey->events) ||
					      survey->events < survey->promised);
	if (!file->blocks.count && survey->has_header && survey->unreadable.count)
		return diag_system(survey->diag,
				   "no event of %s can be read, from line %" PRIu64 " on",
				   file->path, survey->unreadable.first);
	if (!file->blocks.count && !survey->has_header)
		return foreign_refuse(input, survey->diag);
	finish_tables(survey);
	faults_finish(survey);
	LIST_EACH(cpu, file->cpus)
		survey->is_taskless |= cpu->has_taskless && (!cpu->contexts.count ||
							     cpu->contexts.items[0].pid == NO_TASK);
	if (file->blocks.count) {
		file->blocks.items[file->blocks.count - 1].end = file->size;
		qsort(file->blocks.items, file->blocks.count, sizeof(struct block), compare_blocks);
	}
	file->recording.catalog.cpus = file->cpus.count ? (unsigned)file->cpus.count : 1;
	faults_report(survey);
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
