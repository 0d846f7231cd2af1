#include "cli/job.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli/run/parameters.h"
#include "cli/run/signals.h"
#include "cli/run/spool.h"
#include "cli/run/suitability.h"

enum {
	MILLISECOND = 1000000,
	STATUS_PERIOD_MS = 250,
};

/* One statement on its way to the destination. */
struct printing {
	struct job *job;
	struct histql_statement *statement;
	struct output **outputs; /* one for each query, or NULL if there is no result */
	size_t count;
	unsigned flags; /* of the first query, which alone may give rows as they come */
	bool owes_blank;
	bool has_rows;	      /* since the last whole result */
	uint64_t next_status; /* ms */
};

static uint64_t now_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000 + (uint64_t)time.tv_nsec / MILLISECOND;
}

/* It must not land among rows, or in what COMMAND or the reader of a pipe writes. */
static bool has_room_for_status(const struct printing *printing)
{
	const struct job *job = printing->job;

	if (job->target.is_released)
		return false;
	if (job->destination.is_regular || !printing->has_rows)
		return true;
	return !(printing->flags & HISTQL_IS_STREAM) && isatty(fileno(job->destination.stream));
}

static void show_status(struct printing *printing)
{
	uint64_t time = now_ms();

	if (time < printing->next_status)
		return;
	printing->next_status = time + STATUS_PERIOD_MS;
	if (!has_room_for_status(printing))
		return;

	const struct histql_statement *statement = printing->statement;
	uint64_t seconds = histql_measure(statement, HISTQL_ELAPSED) / MILLISECOND / 1000;
	uint64_t events = histql_measure(statement, HISTQL_EVENTS);
	char progress[48], line[128];

	if (printing->flags & HISTQL_IS_LIVE)
		(void)snprintf(progress, sizeof(progress), "Collecting: %" PRIu64 ":%02" PRIu64,
			       seconds / 60, seconds % 60);
	else
		(void)snprintf(progress, sizeof(progress), "Reading: %" PRIu64 "%%",
			       histql_measure(statement, HISTQL_PERMILLE) / 10);
	(void)snprintf(line, sizeof(line), "%s, %" PRIu64 " event%s. Ctrl-C stops.", progress,
		       events, events == 1 ? "" : "s");
	status_line_show(line);
}

static enum outcome pass_time(struct printing *printing)
{
	struct job *job = printing->job;

	if (!output_flush(printing->outputs[0]))
		return destination_failed(&job->destination, errno);
	if (destination_is_abandoned(&job->destination))
		return destination_failed(&job->destination, EPIPE);
	if (target_has_ended(&job->target))
		histql_stop(job->session);
	say_notes(job->session);
	show_status(printing);
	return OUTCOME_COMPLETE;
}

static struct output_options choose_looks(const struct printing *printing)
{
	const char *no_colour = getenv("NO_COLOR");
	int fd = fileno(printing->job->destination.stream);
	struct output_options looks = { .format = printing->job->options->format,
					.document = printing->job->report.document,
					.names = printing->job->options->names };

	terminal_size(fd, &looks.width, &looks.height);
	if (terminal_is_capable(fd)) {
		looks.colour = !no_colour || !*no_colour;
		looks.redraw = printing->count == 1 &&
			       (printing->flags & (HISTQL_HAS_INTERVALS | HISTQL_IS_STREAM)) ==
				       HISTQL_HAS_INTERVALS;
	}
	return looks;
}

static void close_outputs(struct printing *printing)
{
	for (size_t i = 0; printing->outputs && i < printing->count; i++)
		output_close(printing->outputs[i]);
	free(printing->outputs);
	printing->outputs = NULL;
}

static enum outcome open_outputs(struct printing *printing)
{
	struct destination *destination = &printing->job->destination;
	struct output_options looks = choose_looks(printing);
	struct output **outputs = calloc(printing->count, sizeof(struct output *));

	close_outputs(printing);
	printing->outputs = outputs;
	if (!outputs)
		return destination_failed(destination, ENOMEM);
	for (size_t i = 0; i < printing->count; i++) {
		looks.query = printing->flags & HISTQL_IS_AT_ONCE ? i + 1 : 0;
		outputs[i] = output_open(histql_query(printing->statement, i), destination->stream,
					 &looks);
		if (!outputs[i])
			return destination_failed(destination, errno);
		if (i)
			output_follow(outputs[i], outputs[i - 1]);
	}
	return OUTCOME_COMPLETE;
}

static bool is_for_people(const struct job *job)
{
	return job->options->format == OUTPUT_TABLE || job->options->format == OUTPUT_MARKDOWN;
}

/* The one that the last step was for. */
static struct output *current_output(struct printing *printing)
{
	if (printing->owes_blank)
		(void)fputc('\n', printing->job->destination.stream);
	printing->owes_blank = false;
	return printing->outputs[histql_current_query(printing->statement)];
}

static enum outcome end_result(struct printing *printing)
{
	struct destination *destination = &printing->job->destination;

	status_line_clear();
	printing->has_rows = true;
	if (!output_end_result(current_output(printing)))
		return destination_failed(destination, errno);
	printing->owes_blank = printing->count > 1 && is_for_people(printing->job);
	if (histql_current_query(printing->statement) + 1 < printing->count)
		return OUTCOME_COMPLETE;

	enum outcome outcome = destination_publish(destination);

	/* Where results take turns, each has its heading again. */
	if (outcome || printing->count == 1 ||
	    output_spans_intervals(printing->job->options->format))
		return outcome;
	return open_outputs(printing);
}

static enum outcome print_rows(struct printing *printing)
{
	struct job *job = printing->job;
	enum outcome outcome = OUTCOME_COMPLETE;

	while (!outcome) {
		enum histql_status status = histql_step(printing->statement);
		struct output *output = status == HISTQL_ROW ? current_output(printing) : NULL;

		if (status == HISTQL_ROW && !job->destination.is_regular)
			status_line_clear();
		for (; status == HISTQL_ROW; status = histql_step(printing->statement)) {
			printing->has_rows = true;
			if (!output_row(output))
				return destination_failed(&job->destination, errno);
		}
		if (status == HISTQL_IDLE)
			outcome = pass_time(printing);
		else if (status == HISTQL_RESULT_END)
			outcome = end_result(printing);
		else
			return say_status(job->session, status);
	}
	return outcome;
}

/* A failure outweighs a loss. */
static enum outcome worse(enum outcome first, enum outcome second)
{
	return !first || (first == OUTCOME_LOSSY && second) ? second : first;
}

static enum outcome end_run(struct printing *printing, enum outcome outcome)
{
	struct destination *destination = &printing->job->destination;

	status_line_clear();
	for (size_t i = 0; printing->outputs && i < printing->count && !destination->has_failed;
	     i++) {
		if (!output_end_run(printing->outputs[i], outcome))
			return worse(outcome, destination_failed(destination, errno));
		if (output_omission(printing->outputs[i]))
			say_aside("warning: %s", output_omission(printing->outputs[i]));
	}
	return outcome;
}

/* For what could not be checked when it was loaded. */
static enum outcome check_format(const struct job *job, const struct histql_statement *statement)
{
	const char *objection = output_objection(statement, job->options->format);

	if (objection)
		return say(OUTCOME_WRONG, "error: %s", objection);
	if (job->options->format == OUTPUT_HEATMAP &&
	    !(histql_statement_flags(statement) & (HISTQL_HAS_INTERVALS | HISTQL_IS_EXPLAIN)))
		return say(OUTCOME_WRONG,
			   "error: the heatmap format needs intervals of events, as with -I 1s");
	if (job->has_printed && job->options->format == OUTPUT_PROMETHEUS && !job->is_interactive &&
	    !job->options->explain)
		return say(OUTCOME_WRONG,
			   "error: the prometheus format holds the result of one query");
	return OUTCOME_COMPLETE;
}

static enum outcome prepare_output(struct printing *printing)
{
	struct job *job = printing->job;
	enum outcome outcome = OUTCOME_COMPLETE;

	for (size_t i = 0; !outcome && i < printing->count; i++)
		outcome = check_format(job, histql_query(printing->statement, i));
	if (outcome || (outcome = destination_reserve(&job->destination)))
		return outcome;
	if (job->has_printed && (is_for_people(job) || job->options->format == OUTPUT_HEATMAP) &&
	    !job->is_interactive)
		(void)fputc('\n', job->destination.stream);
	job->has_printed = true;
	return open_outputs(printing);
}

/* Before anything is written, be it only a note. */
static enum outcome keep_deadline(const struct printing *printing)
{
	const struct job *job = printing->job;
	uint64_t duration = histql_get_number(job->session, HISTQL_DURATION);
	uint64_t elapsed = histql_measure(printing->statement, HISTQL_ELAPSED);
	int error;

	if (!duration || !(printing->flags & HISTQL_IS_LIVE))
		return OUTCOME_COMPLETE;
	error = spool_start(fileno(job->destination.stream),
			    duration > elapsed ? duration - elapsed : 0);
	return error ? say(OUTCOME_FAILED, "error: cannot set a timer: %s", strerror(error))
		     : OUTCOME_COMPLETE;
}

static enum outcome start(const struct printing *printing)
{
	enum histql_status status = histql_start(printing->statement);
	enum outcome outcome = status ? OUTCOME_COMPLETE : keep_deadline(printing);

	return outcome ? outcome : say_status(printing->job->session, status);
}

static enum outcome start_and_print(struct printing *printing)
{
	struct job *job = printing->job;
	enum outcome outcome = OUTCOME_COMPLETE;

	if (histql_column_count(printing->statement))
		outcome = prepare_output(printing);
	else if (job->report.document)
		output_document_add_statement(job->report.document, printing->statement);
	if (!outcome)
		outcome = start(printing);
	if (outcome || !printing->outputs || (outcome = destination_open(&job->destination)))
		return outcome;
	if ((printing->flags & HISTQL_IS_LIVE) && !signals_interrupted())
		outcome = target_release(&job->target);
	printing->next_status = now_ms() + STATUS_PERIOD_MS;
	return outcome ? outcome : end_run(printing, print_rows(printing));
}

enum outcome job_run_statement(struct job *job, struct histql_statement *statement)
{
	struct printing printing = {
		.job = job,
		.statement = statement,
		.count = histql_query_count(statement),
		.flags = histql_statement_flags(histql_query(statement, 0)),
	};
	enum outcome outcome = start_and_print(&printing);

	status_line_clear();
	close_outputs(&printing);
	outcome = worse(outcome, say_losses(statement));
	signals_watch_child(0);
	outcome = worse(outcome, say_status(job->session, histql_finalize(statement)));
	target_finish(&job->target);

	int error = spool_finish();

	return error ? worse(outcome, destination_failed(&job->destination, error)) : outcome;
}

/* Ctrl-C is how a live query ends, so the next statement runs. Any other signal is for all. */
static enum outcome run_loaded(struct job *job)
{
	enum outcome outcome = OUTCOME_COMPLETE;

	for (bool is_first = true; !outcome || outcome == OUTCOME_LOSSY; is_first = false) {
		struct histql_statement *statement = NULL;
		enum outcome step = target_hold(&job->target, job->session);

		if (!step)
			step = say_status(job->session, histql_prepare(job->session, &statement));
		if (!statement && !step && is_first && !job->is_interactive)
			say(step, "there is no statement to run");
		if (!statement)
			return worse(outcome, step);

		bool is_live = histql_statement_flags(statement) & HISTQL_IS_LIVE;

		if (signals_interrupted() && !(is_first && is_live)) {
			histql_finalize(statement);
			return say(OUTCOME_FAILED, "error: stopped before all statements had run");
		}
		outcome = worse(outcome, job_run_statement(job, statement));
		if (is_live && !job->is_interactive)
			signals_forget_interrupt();
	}
	return outcome;
}

static enum outcome load(struct job *job, struct text sql, const char *name)
{
	enum outcome outcome = target_hold(&job->target, job->session);

	if (!outcome)
		outcome = say_status(job->session,
				     histql_load(job->session, sql.bytes, sql.length, name));
	if (!outcome && !job->is_interactive)
		outcome = parameters_check(job->options, job->session);
	/* Loading forgets a stop. */
	if (signals_interrupted())
		histql_stop(job->session);
	return outcome;
}

enum outcome job_run(struct job *job, struct text sql, const char *name)
{
	enum outcome outcome = load(job, sql, name);

	if (!outcome)
		outcome = suitability_check(job->session, job->options, job->is_interactive);
	return outcome ? outcome : run_loaded(job);
}

enum outcome job_emit(struct job *job, struct text sql, const char *name)
{
	enum histql_emit_form form =
		job->options->format == OUTPUT_JSON ? HISTQL_EMIT_JSON : HISTQL_EMIT_SCRIPT;
	enum outcome outcome = load(job, sql, name);
	const char *text = NULL;

	if (!outcome)
		outcome = say_status(job->session, histql_emit(job->session, form, &text));
	if (!outcome)
		outcome = destination_open(&job->destination);
	if (outcome)
		return outcome;
	if (fputs(text, job->destination.stream) < 0)
		return destination_failed(&job->destination, errno);
	return destination_publish(&job->destination);
}
