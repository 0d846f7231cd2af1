/* api/column.c - a statement's columns, and the values of its current row. */
#include "api/statement.h"
#include "codegen/join/compat_calls.h"
#include "planner/scalar.h"

#define SAME(public, private)                                                                      \
	_Static_assert((int)(public) == (int)(private), #public " is for ever")

SAME(HISTQL_NULL, TYPE_NULL);
SAME(HISTQL_SIGNED, TYPE_SIGNED);
SAME(HISTQL_UNSIGNED, TYPE_UNSIGNED);
SAME(HISTQL_REAL, TYPE_REAL);
SAME(HISTQL_TEXT, TYPE_TEXT);
SAME(HISTQL_STACK, TYPE_STACK);
SAME(HISTQL_HISTOGRAM, TYPE_HISTOGRAM);
SAME(HISTQL_KIND_NUMBER, KIND_NUMBER);
SAME(HISTQL_KIND_TIME, KIND_TIME);
SAME(HISTQL_KIND_DURATION, KIND_DURATION);
SAME(HISTQL_KIND_POINTER, KIND_POINTER);
SAME(HISTQL_KIND_KERNEL_ADDRESS, KIND_KERNEL_ADDRESS);
SAME(HISTQL_KIND_SYSCALL, KIND_SYSCALL);
SAME(HISTQL_KIND_ENUM, KIND_ENUM);
SAME(HISTQL_KIND_DEVICE, KIND_DEVICE);
SAME(HISTQL_KIND_IP_ADDRESS, KIND_IP_ADDRESS);
SAME(HISTQL_KIND_BYTES, KIND_BYTES);
SAME(HISTQL_KIND_TEXT, KIND_TEXT);
SAME(HISTQL_KIND_STACK, KIND_STACK);

static const struct result_column *column_at(const struct histql_statement *statement,
					     size_t column)
{
	static const struct result_column none;

	return column < statement->column_count ? &statement->columns[column] : &none;
}

static inline const struct value *value_at(const struct histql_statement *statement, size_t column)
{
	static const struct value none;

	return statement->row && column < statement->column_count ? &statement->row[column] : &none;
}

size_t histql_column_count(const struct histql_statement *statement)
{
	return statement->column_count;
}

const char *histql_column_name(const struct histql_statement *statement, size_t column)
{
	return column_at(statement, column)->name;
}

enum histql_type histql_column_type(const struct histql_statement *statement, size_t column)
{
	return (enum histql_type)column_at(statement, column)->type;
}

enum histql_kind histql_column_kind(const struct histql_statement *statement, size_t column)
{
	return (enum histql_kind)column_at(statement, column)->kind;
}

unsigned histql_column_flags(const struct histql_statement *statement, size_t column)
{
	const struct result_column *result = column_at(statement, column);

	return (result->is_key ? HISTQL_IS_KEY : 0) | (result->only_grows ? HISTQL_ONLY_GROWS : 0) |
	       (result->log2_buckets ? HISTQL_HAS_LOG2_BUCKETS : 0);
}

enum histql_type histql_value_type(const struct histql_statement *statement, size_t column)
{
	return (enum histql_type)value_at(statement, column)->type;
}

int64_t histql_value_signed(const struct histql_statement *statement, size_t column)
{
	const struct value *value = value_at(statement, column);

	return type_is_integer(value->type) ? value->integer : 0;
}

uint64_t histql_value_unsigned(const struct histql_statement *statement, size_t column)
{
	const struct value *value = value_at(statement, column);

	return type_is_integer(value->type) ? value->bits : 0;
}

double histql_value_real(const struct histql_statement *statement, size_t column)
{
	const struct value *value = value_at(statement, column);

	return type_is_integer(value->type) || value->type == TYPE_REAL ? value_as_real(value) : 0;
}

const char *histql_value_text(const struct histql_statement *statement, size_t column,
			      size_t *length)
{
	const struct value *value = value_at(statement, column);

	if (value->type != TYPE_TEXT && value->type != TYPE_STACK) {
		*length = 0;
		return NULL;
	}
	*length = value->text.length;
	return value->text.bytes ? value->text.bytes : "";
}

bool histql_value_bucket(const struct histql_statement *statement, size_t column, size_t index,
			 struct histql_bucket *bucket)
{
	const struct value *value = value_at(statement, column);

	if (value->type != TYPE_HISTOGRAM || index >= value->histogram->count)
		return false;

	const struct bucket *found = &value->histogram->buckets[index];

	*bucket = (struct histql_bucket){ found->low, found->last, found->count,
					  value->histogram->is_signed };
	return true;
}

bool histql_value_sum(const struct histql_statement *statement, size_t column, double *sum)
{
	const double surely_fits = 0x1p62;
	const struct value *value = value_at(statement, column);
	size_t at = column_at(statement, column)->sum_at;
	uint64_t count = 0;

	*sum = 0;
	if (!at || !statement->row)
		return false;
	for (size_t i = 0; value->type == TYPE_HISTOGRAM && i < value->histogram->count; i++)
		count += value->histogram->buckets[i].count;
	if (!count)
		return true;
	*sum = value_as_real(&statement->row[at + 1]) * (double)count;
	if (-surely_fits < *sum && *sum < surely_fits)
		*sum = value_as_real(&statement->row[at]);
	return true;
}

static void add_symbol(struct catalog *catalog, uint64_t address, struct buffer *out)
{
	struct diag ignored = { 0 }; /* the address itself will do */
	uint64_t offset = 0;
	const char *name = catalog->ops->find_symbol(catalog, address, &offset, &ignored);

	if (name)
		buffer_puts(out, name);
	if (name && offset)
		buffer_printf(out, "+0x%llx", (unsigned long long)offset);
}

const char *histql_value_name(struct histql_statement *statement, size_t column)
{
	const struct result_column *result = column_at(statement, column);
	const struct value *value = value_at(statement, column);
	struct histql *session = statement->session;
	struct buffer *name = &statement->value_name;

	if (!type_is_integer(value->type))
		return NULL;
	name->length = 0;
	name->failed = false;
	if (result->kind == KIND_SYSCALL && statement->owes_name_warning) {
		compat_warn_of_names(session->catalog, &session->diag);
		statement->owes_name_warning = false;
	}
	if (result->kind == KIND_SYSCALL)
		return catalog_syscall_name(session->catalog, value->integer);
	if (result->kind == KIND_KERNEL_ADDRESS)
		add_symbol(session->catalog, value->bits, name);
	if (result->kind == KIND_ENUM && result->symbols)
		symbols_name(result->symbols, value, name);
	if (result->kind == KIND_DEVICE || result->kind == KIND_IP_ADDRESS) {
		const struct call call = {
			.function =
				result->kind == KIND_DEVICE ? &function_dev_name : &function_inet,
			.args = value,
			.text = name,
		};

		call.function->evaluate(&call);
	}
	return name->length && !name->failed ? buffer_text(name) : NULL;
}
