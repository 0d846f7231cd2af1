/* Prometheus's text exposition: keys are labels, and each other column is a metric. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "output/machine/counter.h"
#include "output/plain.h"

#define LOST_METRIC "histql_lost_events_total"
#define REPEAT_LABEL "repeat"

enum {
	/* Every machine must give the same bounds, or their histograms cannot be added up. */
	DURATION_BUCKETS = 41, /* up to 18 minutes */
	NUMBER_BUCKETS = 64,
	MOST_EVEN_BUCKETS = 1000,
};

struct metric {
	const char *name;	  /* NULL for a label, and for a histogram's sum */
	const struct column *sum; /* of a histogram, if the query gives it */
	bool is_sum;
	struct buffer samples; /* a metric's lines must come together */
};

struct exposition {
	struct metric *metrics; /* one for each column */
	struct buffer labels;	/* of the current row, each with a ',' after it */
	struct counter *series;
	const char *query;
};

static bool has_seconds(enum histql_kind kind)
{
	return kind == HISTQL_KIND_DURATION || kind == HISTQL_KIND_TIME;
}

static bool is_sum_of(const struct histql_statement *statement, size_t sum, size_t histogram)
{
	const char *name = histql_column_name(statement, sum);
	const char *stem = histql_column_name(statement, histogram);

	return histql_column_type(statement, histogram) == HISTQL_HISTOGRAM &&
	       is_number(histql_column_type(statement, sum)) &&
	       !(histql_column_flags(statement, sum) & HISTQL_IS_KEY) &&
	       !strncmp(name, stem, strlen(stem)) && !strcmp(name + strlen(stem), "_sum");
}

static bool has_sum_in_other_unit(const struct histql_statement *statement, size_t histogram)
{
	for (size_t i = 0; i < histql_column_count(statement); i++)
		if (is_sum_of(statement, i, histogram) &&
		    has_seconds(histql_column_kind(statement, i)) !=
			    has_seconds(histql_column_kind(statement, histogram)))
			return true;
	return false;
}

static const char *prometheus_objection(const struct histql_statement *statement)
{
	size_t metrics = 0;

	if (histql_statement_flags(statement) & HISTQL_IS_STREAM)
		return "the prometheus format needs an aggregate, such as count(*)";
	for (size_t i = 0; i < histql_column_count(statement); i++) {
		enum histql_type type = histql_column_type(statement, i);

		if (histql_column_flags(statement, i) & HISTQL_IS_KEY)
			continue;
		if (type == HISTQL_TEXT || type == HISTQL_STACK)
			return "the prometheus format takes text only as a GROUP BY key";
		if (has_sum_in_other_unit(statement, i))
			return "a histogram and its _sum must both be durations, or neither";
		metrics++;
	}
	return metrics ? NULL : "the prometheus format needs an aggregate, such as count(*)";
}

static bool is_label(const struct column *column)
{
	return column->flags & HISTQL_IS_KEY;
}

static bool is_in_seconds(const struct column *column)
{
	return has_seconds(column->kind);
}

static const char *type_of(const struct column *column)
{
	if (column->type == HISTQL_HISTOGRAM)
		return "histogram";
	return column->flags & HISTQL_ONLY_GROWS ? "counter" : "gauge";
}

/* The words of `name` in lower case, with one '_' between them. */
static void put_words(struct buffer *out, const char *name)
{
	bool in_word = false;

	for (; *name; name++) {
		bool is_part = (unsigned char)*name < 0x80 && isalnum((unsigned char)*name);

		if (is_part && !in_word && out->length)
			put_byte(out, '_');
		if (is_part)
			put_byte(out, (char)tolower((unsigned char)*name));
		in_word = is_part;
	}
}

static bool ends_with(struct buffer *name, const char *suffix)
{
	size_t length = strlen(suffix);

	return name->length >= length &&
	       strcmp(buffer_text(name) + name->length - length, suffix) == 0;
}

static void drop_suffix(struct buffer *name, const char *suffix)
{
	if (ends_with(name, suffix))
		name->length -= strlen(suffix);
}

/* Adds a number to the name in the scratch buffer if it is taken, then `suffix`, and keeps it. */
static const char *claim(struct output *output, struct counter **taken, const char *suffix)
{
	struct buffer *name = &output->scratch;
	size_t stem = name->length;

	for (unsigned repeat = 1; !name->failed; repeat++) {
		const struct counter *uses;

		name->length = stem;
		if (repeat > 1)
			buffer_printf(name, "_%u", repeat);
		buffer_puts(name, suffix);
		uses = counters_add(taken, buffer_contents(name), 1);
		output->pending.failed |= !uses;
		if (!uses || uses->sum == 1)
			break;
	}
	return output_keep_scratch(output).bytes;
}

static const char *name_label(struct output *output, const struct column *column,
			      struct counter **taken)
{
	struct buffer *name = fresh_scratch(output);

	put_words(name, column->name);
	if (!name->length || isdigit((unsigned char)name->bytes[0])) {
		buffer_puts(fresh_scratch(output), "key");
		put_words(name, column->name);
	}
	return claim(output, taken, "");
}

static const char *name_metric(struct output *output, const struct column *column,
			       struct counter **taken)
{
	bool is_counter = strcmp(type_of(column), "counter") == 0;
	struct buffer *name = fresh_scratch(output);
	const char *unit = is_in_seconds(column) ? "_seconds" : "";
	char suffix[sizeof("_seconds_total")];

	buffer_puts(name, "histql");
	put_words(name, column->name);
	if (is_counter)
		drop_suffix(name, "_total");
	drop_suffix(name, unit);
	/* These endings belong to counters and histograms. */
	if (!is_counter && !*unit &&
	    (ends_with(name, "_total") || ends_with(name, "_count") || ends_with(name, "_sum") ||
	     ends_with(name, "_bucket")))
		unit = "_value";
	(void)snprintf(suffix, sizeof(suffix), "%s%s", unit, is_counter ? "_total" : "");
	return claim(output, taken, suffix);
}

static void find_sum(struct output *output, const struct column *histogram)
{
	struct metric *metrics = output->exposition->metrics;

	LIST_EACH(column, output->columns) {
		if (is_sum_of(output->statement, column->index, histogram->index)) {
			metrics[histogram->index].sum = column;
			metrics[column->index].is_sum = true;
		}
	}
}

static void prometheus_begin(struct output *output)
{
	static const char *const reserved[] = { "le", "quantile", REPEAT_LABEL, LOST_METRIC };
	struct exposition *exposition = output_allocate(output, 1, sizeof(*exposition));
	struct metric *metrics = output_allocate(output, output->columns.count, sizeof(*metrics));
	struct counter *taken = NULL;

	if (!exposition || !metrics)
		return;
	output->exposition = exposition;
	*exposition = (struct exposition){ .metrics = metrics, .query = "" };
	for (size_t i = 0; i < ARRAY_SIZE(reserved); i++)
		output->pending.failed |= !counters_add(&taken, text_of(reserved[i]), 1);
	LIST_EACH(column, output->columns)
		if (column->type == HISTQL_HISTOGRAM)
			find_sum(output, column);
	LIST_EACH(column, output->columns) {
		struct metric *metric = &metrics[column->index];

		if (is_label(column))
			column->prefix = text_of(name_label(output, column, &taken));
		else if (!metric->is_sum)
			metric->name = name_metric(output, column, &taken);
		if (metric->name && !*exposition->query)
			exposition->query = metric->name;
	}
	counters_free(&taken);
}

static void put_label(struct output *output, const struct column *column)
{
	struct buffer *labels = &output->exposition->labels, *value = fresh_scratch(output);
	struct buffer safe = { 0 };

	if (!is_null(output, column))
		plain_value(output, column, value);
	escape_terminal(&safe, buffer_contents(value));
	buffer_printf(labels, "%s=\"", column->prefix.bytes);
	put_valid_text(labels, buffer_contents(&safe), "\"\\", '\\');
	labels->failed |= safe.failed;
	buffer_free(&safe);
	buffer_puts(labels, "\",");
}

/* Two rows with the same labels would make the whole exposition invalid. */
static void make_labels(struct output *output)
{
	struct exposition *exposition = output->exposition;
	const struct counter *uses;

	exposition->labels.length = 0;
	LIST_EACH(column, output->columns)
		if (is_label(column))
			put_label(output, column);
	uses = counters_add(&exposition->series, buffer_contents(&exposition->labels), 1);
	if (uses && uses->sum > 1)
		buffer_printf(&exposition->labels, REPEAT_LABEL "=\"%" PRIu64 "\",", uses->sum);
	output->pending.failed |= !uses || exposition->labels.failed;
}

/* Adds all of a sample's line up to its value. */
static void begin_sample(const struct exposition *exposition, struct metric *metric,
			 const char *suffix)
{
	const struct buffer *labels = &exposition->labels;

	buffer_printf(&metric->samples, "%s%s", metric->name, suffix);
	if (labels->length)
		buffer_printf(&metric->samples, "{%.*s}", (int)labels->length - 1, labels->bytes);
	put_byte(&metric->samples, ' ');
}

static void put_amount(struct buffer *out, const struct column *column, uint64_t bits,
		       bool is_signed)
{
	put_scaled(out, put_sign(out, bits, is_signed), is_in_seconds(column) ? SECOND_DIGITS : 0);
}

/* Whole numbers look the same whether they come as integers or as reals. */
static void end_sum(const struct column *column, double whole, struct buffer *out)
{
	if (fabs(whole) < 0x1p53)
		put_amount(out, column, (uint64_t)(int64_t)whole, true);
	else
		put_real(out, is_in_seconds(column) ? whole / 1e9 : whole);
	put_byte(out, '\n');
}

static void end_sample(const struct output *output, const struct column *column, struct buffer *out)
{
	double real = histql_value_real(output->statement, column->index);

	if (column->type != HISTQL_REAL)
		put_amount(out, column, histql_value_unsigned(output->statement, column->index),
			   column->type == HISTQL_SIGNED);
	else if (isinf(real))
		buffer_puts(out, real < 0 ? "-Inf" : "+Inf");
	else
		put_real(out, is_in_seconds(column) ? real / 1e9 : real);
	put_byte(out, '\n');
}

/* Walks a histogram's buckets, and adds up their counts. */
struct walk {
	struct output *output;
	const struct column *column;
	size_t index;
	uint64_t count;
};

static bool bucket_at(const struct walk *walk, size_t index, struct histql_bucket *bucket)
{
	return histql_value_bucket(walk->output->statement, walk->column->index, index, bucket);
}

/* `last` is NULL for infinity. Bounds come in ascending order. */
static void put_bucket(struct walk *walk, const struct value *last)
{
	struct exposition *exposition = walk->output->exposition;
	struct metric *metric = &exposition->metrics[walk->column->index];
	struct histql_bucket bucket;

	for (; bucket_at(walk, walk->index, &bucket); walk->index++) {
		struct value end =
			value_integer(bucket.is_signed ? TYPE_SIGNED : TYPE_UNSIGNED, bucket.last);

		if (last && value_compare(&end, last) > 0)
			break;
		walk->count += bucket.count;
	}
	buffer_printf(&metric->samples, "%s_bucket{%sle=\"", metric->name,
		      buffer_text(&exposition->labels));
	if (last)
		put_amount(&metric->samples, walk->column, last->bits, last->type == TYPE_SIGNED);
	buffer_printf(&metric->samples, "%s\"} %" PRIu64 "\n", last ? "" : "+Inf", walk->count);
}

static void put_bound(struct walk *walk, uint64_t last, bool is_signed)
{
	struct value bound = value_integer(is_signed ? TYPE_SIGNED : TYPE_UNSIGNED, last);

	put_bucket(walk, &bound);
}

/* Empty buckets are listed too, from 0 on, until there are too many. */
static void put_even_buckets(struct walk *walk)
{
	uint64_t from = 0, spare = MOST_EVEN_BUCKETS;
	struct histql_bucket bucket;

	for (size_t i = 0; bucket_at(walk, i, &bucket); i++) {
		uint64_t width = bucket.last - bucket.low + 1;

		if (!i && bucket.is_signed && (int64_t)bucket.low < 0)
			from = bucket.low;
		if (width && (bucket.low - from) % width == 0 &&
		    (bucket.low - from) / width <= spare)
			for (; from != bucket.low; from += width, spare--)
				put_bound(walk, from + width - 1, bucket.is_signed);
		else if (from != bucket.low)
			put_bound(walk, bucket.low - 1, bucket.is_signed);
		put_bound(walk, bucket.last, bucket.is_signed);
		from = bucket.last + 1;
	}
}

static void put_histogram(struct output *output, const struct column *column)
{
	struct metric *metric = &output->exposition->metrics[column->index];
	unsigned powers = column->kind == HISTQL_KIND_DURATION ? DURATION_BUCKETS : NUMBER_BUCKETS;
	struct walk walk = { .output = output, .column = column };
	double sum;

	if (column->flags & HISTQL_HAS_LOG2_BUCKETS)
		for (unsigned power = 0; power < powers; power++)
			put_bound(&walk, ((uint64_t)1 << power) - 1, false);
	else
		put_even_buckets(&walk);
	put_bucket(&walk, NULL);
	begin_sample(output->exposition, metric, "_sum");
	if (metric->sum && !is_null(output, metric->sum))
		end_sample(output, metric->sum, &metric->samples);
	else if (histql_value_sum(output->statement, column->index, &sum))
		end_sum(column, sum, &metric->samples);
	else /* With no line at all, node_exporter would make up a sum of 0. */
		buffer_puts(&metric->samples, walk.count ? "NaN\n" : "0\n");
	begin_sample(output->exposition, metric, "_count");
	buffer_printf(&metric->samples, "%" PRIu64 "\n", walk.count);
}

static void prometheus_row(struct output *output)
{
	make_labels(output);
	LIST_EACH(column, output->columns) {
		struct metric *metric = &output->exposition->metrics[column->index];

		if (metric->name && column->type == HISTQL_HISTOGRAM) {
			put_histogram(output, column);
		} else if (metric->name && !is_null(output, column)) {
			begin_sample(output->exposition, metric, "");
			end_sample(output, column, &metric->samples);
		}
	}
}

static void put_help(struct output *output)
{
	const char *comment = histql_statement_comment(output->statement);
	struct buffer *safe = fresh_scratch(output);

	escape_terminal(safe,
			text_of(comment && *comment ? comment : "A column of a histql query."));
	put_valid_text(&output->pending, buffer_contents(safe), "\\", '\\');
}

/* One metric for all the queries of a file, so the last of them writes it. */
static void put_losses(const struct output *output, struct buffer *out)
{
	if (output->earlier)
		put_losses(output->earlier, out);
	else
		buffer_puts(out,
			    "# HELP " LOST_METRIC " Events that the query's metrics are missing.\n"
			    "# TYPE " LOST_METRIC " counter\n");
	if (output->writer == &prometheus_writer && output->exposition)
		buffer_printf(out, LOST_METRIC "{query=\"%s\"} %" PRIu64 "\n",
			      output->exposition->query,
			      histql_measure(output->statement, HISTQL_LOST));
}

static void prometheus_end(struct output *output)
{
	struct exposition *exposition = output->exposition;
	struct buffer *out = &output->pending;

	LIST_EACH(column, output->columns) {
		struct metric *metric = &exposition->metrics[column->index];

		if (!metric->name)
			continue;
		buffer_printf(out, "# HELP %s ", metric->name);
		put_help(output);
		buffer_printf(out, "\n# TYPE %s %s\n", metric->name, type_of(column));
		buffer_add(out, metric->samples.bytes, metric->samples.length);
		out->failed |= metric->samples.failed;
		metric->samples.length = 0;
	}
	if (!output->is_followed)
		put_losses(output, out);
	counters_free(&exposition->series);
}

static void prometheus_release(struct output *output)
{
	if (!output->exposition)
		return;
	LIST_EACH(column, output->columns)
		buffer_free(&output->exposition->metrics[column->index].samples);
	buffer_free(&output->exposition->labels);
	counters_free(&output->exposition->series);
}

bool output_claim_metrics(struct histql_statement *statement, struct metric_names *names)
{
	const struct output_options options = { .format = OUTPUT_PROMETHEUS };
	struct output *output = output_open(statement, NULL, &options);
	bool fits = output != NULL;

	if (fits && output->writer == &prometheus_writer) {
		prometheus_begin(output);
		fits = !output->pending.failed;
		for (size_t i = 0; fits && i < output->columns.count; i++) {
			const char *name = output->exposition->metrics[i].name;
			const struct counter *uses =
				name ? counters_add(&names->taken, text_of(name), 1) : NULL;

			fits = !name || uses;
			if (uses && uses->sum > 1 && !names->clash)
				names->clash = uses->text;
		}
	}
	output_close(output);
	return fits;
}

void output_forget_metrics(struct metric_names *names)
{
	counters_free(&names->taken);
}

const struct writer prometheus_writer = { .name = "prometheus",
					  .objection = prometheus_objection,
					  .begin = prometheus_begin,
					  .row = prometheus_row,
					  .end = prometheus_end,
					  .release = prometheus_release };
