#include "cli/run/suitability.h"

static enum outcome check_metrics(struct histql_statement *statement, size_t number,
				  struct metric_names *names)
{
	if (!output_claim_metrics(statement, names))
		return say(OUTCOME_FAILED, "error: out of memory");
	if (names->clash)
		return say(OUTCOME_WRONG,
			   "error: query %zu repeats the metric %s; name its column with AS",
			   number, names->clash);
	return OUTCOME_COMPLETE;
}

enum outcome suitability_check(struct histql *session, const struct options *options,
			       bool is_interactive)
{
	enum outcome outcome = OUTCOME_COMPLETE;
	struct metric_names names = { 0 };
	struct histql_statement *statement;
	size_t results = 0, queries = 0;
	bool has_plan = false, has_rows = false;

	for (size_t i = 0; (statement = histql_outline(session, i)); i++)
		results += histql_column_count(statement) > 0;
	for (size_t i = 0; !outcome && (statement = histql_outline(session, i)); i++) {
		const char *objection = output_objection(statement, options->format);

		if (!histql_column_count(statement))
			continue;
		queries++;
		has_plan |= histql_statement_flags(statement) & HISTQL_IS_EXPLAIN;
		has_rows |= !(histql_statement_flags(statement) & HISTQL_IS_EXPLAIN);
		if (options->format == OUTPUT_TRACE && has_plan && has_rows)
			objection = "a trace cannot hold the text of EXPLAIN";
		if (objection && results > 1)
			outcome = say(OUTCOME_WRONG, "error: query %zu: %s", queries, objection);
		else if (objection)
			outcome = say(OUTCOME_WRONG, "error: %s", objection);
		else if (options->format != OUTPUT_PROMETHEUS || is_interactive || options->explain)
			continue;
		else if (queries > 1 && (!options->at_once || has_plan))
			outcome =
				say(OUTCOME_WRONG, "error: the prometheus format holds the result "
						   "of one query, or of those that run --at-once");
		else
			outcome = check_metrics(statement, queries, &names);
	}
	output_forget_metrics(&names);
	return outcome;
}
