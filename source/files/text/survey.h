/* source/files/text/survey.h - what the first pass over a text knows so far. */
#ifndef SOURCE_FILES_TEXT_SURVEY_H
#define SOURCE_FILES_TEXT_SURVEY_H

#include "source/files/text/text.h"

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

static inline void tally_add(struct tally *tally, struct tally more)
{
	if (more.count && (!tally->count || more.first < tally->first))
		tally->first = more.first;
	tally->count += more.count;
}

static inline struct tally this_line(const struct survey *survey)
{
	return (struct tally){ 1, survey->file->reader.number };
}

static inline struct cpu *cpu_of(struct survey *survey)
{
	struct text_trace *file = survey->file;

	while (file->cpus.count <= survey->line.cpu)
		LIST_PUSH(&file->arena, file->cpus, (struct cpu){ 0 });
	return &file->cpus.items[survey->line.cpu];
}

static inline struct text kept(struct survey *survey, struct text text)
{
	if (text.bytes)
		text.bytes = arena_text(&survey->file->arena, text.bytes, text.length);
	return text;
}

/* faults.c. All but the last two are about the current line. */
void faults_add_unreadable(struct survey *survey, struct tally lines, uint64_t time);
void faults_settle_pending(struct survey *survey, bool is_damage);
void faults_add_loss(struct survey *survey);
bool faults_judge_last_line(struct survey *survey, struct table *table, struct columns *columns,
			    const struct pairs *pairs);
void faults_add_pending(struct survey *survey);
void faults_add_unknown(struct survey *survey);
void faults_finish(struct survey *survey); /* after the tables; puts the gaps in order */
void faults_report(const struct survey *survey);

#endif
