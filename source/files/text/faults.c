/* source/files/text/faults.c - accounts for the lines that are damaged, cut or missing. */
#include <inttypes.h>
#include <stdlib.h>

#include "source/files/text/survey.h"

enum {
	PRECEDENT_BLOCKS = 16,
	TASK_REACH = 32, /* the pid begins within so many bytes */
};

static void add_gap(struct survey *survey, enum loss_cause cause, uint64_t time, uint64_t events)
{
	struct text_trace *file = survey->file;
	struct gap *last = file->gaps.count ? &file->gaps.items[file->gaps.count - 1] : NULL;

	if (last && !last->table && last->cause == cause && last->time == time)
		last->events += events;
	else
		LIST_PUSH(&file->arena, file->gaps, (struct gap){ time, events, cause, NULL });
}

void faults_add_unreadable(struct survey *survey, struct tally lines, uint64_t time)
{
	tally_add(&survey->unreadable, lines);
	if (lines.count)
		add_gap(survey, LOSS_UNREADABLE_LINE, time, lines.count);
}

/* Such lines may be the rest of the last event's message. survey_read() sees whether that is sure.
 */
void faults_settle_pending(struct survey *survey, bool is_damage)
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

void faults_add_loss(struct survey *survey)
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

/*
 * The file's last line has no newline. It is cut if it lacks a field, and whole if its last value
 * is as long as any in that column; else has_precedent() decides. Returns whether it gives a row.
 */
bool faults_judge_last_line(struct survey *survey, struct table *table, struct columns *columns,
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

static bool starts_like_event(struct text text)
{
	for (size_t i = 0; i < TASK_REACH; i++)
		if (peek(text, i) == '-' && is_digit(peek(text, i + 1)))
			return true;
	return false;
}

void faults_add_pending(struct survey *survey)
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
void faults_add_unknown(struct survey *survey)
{
	bool follows_event = survey->last_kind == LINE_EVENT || survey->last_kind == LINE_FRAME;
	/* Until the header's count is reached, that count will tell. */
	bool is_judged_later = survey->may_go_on && survey->events < survey->promised;

	if (follows_event && (!survey->line.has_end ||
			      (starts_like_event(survey->line.message) && !is_judged_later)))
		faults_add_unreadable(survey, this_line(survey), survey->time);
	else if (survey->line.kind == LINE_UNKNOWN)
		faults_add_pending(survey);
	else
		tally_add(&survey->around, this_line(survey));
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

void faults_report(const struct survey *survey)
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

static int compare_gaps(const void *a, const void *b)
{
	const struct gap *first = a, *second = b;

	return first->time < second->time ? -1 : first->time > second->time;
}

void faults_finish(struct survey *survey)
{
	struct text_trace *file = survey->file;

	count_missing(survey);
	LIST_EACH(gap, file->gaps)
		gap->table = survey->events == survey->promised ? gap->table : NULL;
	if (survey->doubtful.count && has_precedent(survey))
		survey->doubtful.count = 0;
	if (survey->doubtful.count)
		add_gap(survey, LOSS_UNREADABLE_LINE, survey->time, 1);
	if (file->gaps.count)
		qsort(file->gaps.items, file->gaps.count, sizeof(struct gap), compare_gaps);
}
