#include "tests/output/fake.h"

#include <string.h>

#define FAKE_SQL "SELECT '</pre><img src=x>'"

static const struct value *cell(const struct histql_statement *statement, size_t column)
{
	return &statement->rows[statement->row][column];
}

unsigned histql_statement_flags(const struct histql_statement *statement)
{
	return statement->flags;
}

const char *histql_statement_comment(const struct histql_statement *statement)
{
	(void)statement;
	return NULL;
}

const char *histql_statement_text(const struct histql_statement *statement, size_t *length)
{
	(void)statement;
	*length = strlen(FAKE_SQL);
	return FAKE_SQL;
}

const char *histql_statement_machine(const struct histql_statement *statement)
{
	(void)statement;
	return "Linux <i>host</i> 6.12.0 x86_64";
}

const char *histql_version(void)
{
	return "0";
}

bool histql_loss(const struct histql_statement *statement, size_t index, struct histql_loss *loss)
{
	*loss = (struct histql_loss){ "table_full", "a table was full", "Raise --size.",
				      statement->lost };
	return !index && statement->lost;
}

size_t histql_column_count(const struct histql_statement *statement)
{
	size_t count = 0;

	while (statement->columns[count].name)
		count++;
	return count;
}

const char *histql_column_name(const struct histql_statement *statement, size_t column)
{
	return statement->columns[column].name;
}

enum histql_type histql_column_type(const struct histql_statement *statement, size_t column)
{
	return statement->columns[column].type;
}

enum histql_kind histql_column_kind(const struct histql_statement *statement, size_t column)
{
	return statement->columns[column].kind;
}

unsigned histql_column_flags(const struct histql_statement *statement, size_t column)
{
	return statement->columns[column].flags;
}

enum histql_type histql_value_type(const struct histql_statement *statement, size_t column)
{
	return cell(statement, column)->type == TYPE_NULL ? HISTQL_NULL
							  : statement->columns[column].type;
}

uint64_t histql_value_unsigned(const struct histql_statement *statement, size_t column)
{
	return type_is_integer(cell(statement, column)->type) ? cell(statement, column)->bits : 0;
}

double histql_value_real(const struct histql_statement *statement, size_t column)
{
	const struct value *value = cell(statement, column);

	return type_is_integer(value->type) || value->type == TYPE_REAL ? value_as_real(value) : 0;
}

const char *histql_value_text(const struct histql_statement *statement, size_t column,
			      size_t *length)
{
	const struct value *value = cell(statement, column);

	*length = value->type == TYPE_TEXT ? value->text.length : 0;
	return value->type == TYPE_TEXT ? value->text.bytes : NULL;
}

const char *histql_value_name(struct histql_statement *statement, size_t column)
{
	enum histql_kind kind = statement->columns[column].kind;
	uint64_t bits = histql_value_unsigned(statement, column);

	if (kind == HISTQL_KIND_SYSCALL && bits == 8)
		return "lseek";
	if (kind == HISTQL_KIND_KERNEL_ADDRESS && bits == 0xffffffff81000000)
		return "_text";
	return kind == HISTQL_KIND_IP_ADDRESS && bits == 0x100007f ? "127.0.0.1" : NULL;
}

bool histql_value_bucket(const struct histql_statement *statement, size_t column, size_t index,
			 struct histql_bucket *bucket)
{
	const struct value *value = cell(statement, column);
	const struct bucket *found;

	if (value->type != TYPE_HISTOGRAM || index >= value->histogram->count)
		return false;
	found = &value->histogram->buckets[index];
	*bucket = (struct histql_bucket){ found->low, found->last, found->count,
					  value->histogram->is_signed };
	return true;
}

bool histql_value_sum(const struct histql_statement *statement, size_t column, double *sum)
{
	(void)statement;
	(void)column;
	*sum = 0;
	return false;
}

uint64_t histql_measure(const struct histql_statement *statement, enum histql_measure measure)
{
	if (measure == HISTQL_START || measure == HISTQL_START_DATE)
		return 0;
	return measure == HISTQL_LOST ? statement->lost : (statement->result + 1) * FAKE_INTERVAL;
}

bool fake_write(struct histql_statement statement, FILE *stream, struct output_options options)
{
	struct document *document = options.document =
		output_has_document(options.format) ? output_document_open(options.format) : NULL;
	struct output *output = output_open(&statement, stream, &options);
	size_t results = statement.flags & HISTQL_HAS_INTERVALS ? 2 : 1;
	bool ok = output != NULL;

	for (; ok && statement.result < results; statement.result++) {
		for (statement.row = 0; ok && statement.row < statement.row_count; statement.row++)
			ok = output_row(output) && output_flush(output);
		ok = ok && output_end_result(output);
	}
	ok = ok && output_end_run(output, false) &&
	     (!document || output_document_end(document, stream, &(struct circumstances){ 0 }));
	output_close(output);
	output_document_close(document);
	return ok;
}
