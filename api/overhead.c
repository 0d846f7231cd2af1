#include "api/overhead.h"

#include <stdlib.h>

#include "api/statement.h"
#include "base/scan.h"
#include "codegen/cost/cost.h"
#include "runtime/clock.h"

/* What a server's CPU does of the kernel's tracing code, roughly. */
#define INSTRUCTIONS_PER_NANOSECOND 3.0
/* A smaller saving is within the error of the estimates. */
#define CLEARLY_CHEAPER 0.75

enum {
	DEFAULT_LIMIT = 5
};

double overhead_percent(uint64_t instructions, uint64_t elapsed)
{
	/* A burst at the start, or a run of a moment, is nothing to warn of. */
	double span = (double)(elapsed > SECOND ? elapsed : SECOND);

	return 100 * (double)instructions / INSTRUCTIONS_PER_NANOSECOND / span;
}

bool overhead_watch_init(struct overhead_watch *watch, struct diag *diag)
{
	const char *limit = getenv("HISTQL_COST_LIMIT");
	struct text text = text_of(limit ? limit : "");

	*watch = (struct overhead_watch){ .limit = DEFAULT_LIMIT };
	return !text.length || (text_take_number(&text, &watch->limit) && !text.length) ||
	       diag_query(diag, NO_SPAN, "HISTQL_COST_LIMIT: write a whole percentage, such as %d",
			  DEFAULT_LIMIT);
}

static double percent_of(const struct driver *driver)
{
	return overhead_percent(driver->cursor->instructions, driver_elapsed(driver));
}

static bool warn(struct histql *session)
{
	struct histql_statement *statement = session->statement;
	const struct plan *plan = statement->plan;
	double percent = percent_of(&statement->driver);
	double own = (double)costs_total(&plan->program.costs), theirs;
	const char *advice = "fewer events would take less, as with a narrower WHERE, --only or -p";
	struct other_engine other = { 0 };

	/* Where auto chose the process, triggers would be refused or take a risk. */
	if (plan->has_cut || plan->options.engine == ENGINE_USER)
		other = costs_of_other_engine(&statement->arena, session->catalog, plan);
	theirs = (double)costs_total(&other.costs);
	if (theirs > 0 && theirs <= own * CLEARLY_CHEAPER)
		advice = arena_printf(&statement->arena, "--engine %s would take about %.0f%%",
				      other.name, percent * theirs / own);
	diag_note(&session->diag, "warning: tracing takes an estimated %.0f%% of a CPU; %s",
		  percent, advice);
	return true;
}

void overhead_watch_look(struct histql_statement *statement)
{
	struct overhead_watch *watch = &statement->overhead;
	struct histql *session = statement->session;
	struct fact_finder *finder = session->catalog->facts.finder;

	if (!finder || watch->has_warned || percent_of(&statement->driver) <= (double)watch->limit)
		return;
	watch->has_warned = true;
	/* The rings would go unread during an experiment, and its events would be counted. */
	finder->only_recalls = true;
	if (!session_guard(session, &statement->arena, warn))
		diag_clear(&session->diag);
	finder->only_recalls = false;
}
