/* A view's file: what survives in it, and who is blamed when it cannot be read. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>

#include "planner/functions.h"
#include "runtime/views/store.h"
#include "tests/tap.h"

#define PREFIX "histql_0123456789ab"

static struct arena arena;
static int open_error;

/* The linker puts it in the place of openat(). */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __wrap_openat64(int directory, const char *path, int flags, ...)
{
	(void)directory;
	(void)path;
	(void)flags;
	errno = open_error;
	return -1;
}

static void check_blame(int error, enum view_outcome wanted, const char *name)
{
	struct stored_view *view;
	struct diag diag = { 0 };

	open_error = error;
	tap_ok(store_read(AT_FDCWD, "e.view", &view, &diag) == wanted && !view &&
		       (wanted == VIEW_OK ? !diag.failure
					  : !!strstr(diag.message, strerror(error))),
	       "%s", name);
}

static const struct view_definition definition = {
	.name = "kept",
	.sql = { "SELECT '\xff\n\"'", 12 },
	.prefix = PREFIX,
};

/* The file of a view whose one column is `expr`. */
static const char *file_of(const struct expr *expr)
{
	struct node aggregate = { .kind = NODE_AGGREGATE };
	struct node project = { .kind = NODE_PROJECT, .input = &aggregate };
	struct read_plan plan = {
		.root = &project,
		.program = { .prefix = PREFIX, .instances[INSTANCE_MAIN] = PREFIX },
	};
	struct buffer file = { .arena = &arena };
	struct diag diag = { 0 };

	LIST_PUSH(&arena, project.projections, expr);
	LIST_PUSH(&arena, plan.columns,
		  (struct view_column){ .name = "\xc3(", .type = expr->type });
	view_file_print(&definition, &plan, &file, &diag);
	return buffer_text(&file);
}

/* The error, or "". */
static const char *read_back(const char *file, struct read_plan *plan)
{
	struct stored_view view = { 0 };
	struct diag *diag = NEW(&arena, struct diag);

	if (view_file_parse(text_of(file), "kept.view", &view, diag) == VIEW_OK &&
	    view_file_plan(&view, &arena, plan, diag) &&
	    (strcmp(view.definition.sql.bytes, definition.sql.bytes) != 0 ||
	     strcmp(plan->columns.items->name, "\xc3(") != 0))
		diag_system(diag, "the SQL or a name has changed");
	arena_free(&view.arena);
	return diag->message;
}

static void check_survives(const struct expr *expr, const char *name)
{
	struct read_plan plan = { 0 };
	const char *error = read_back(file_of(expr), &plan);

	if (!tap_ok(!*error && plan.root && expr_equal(expr, plan.root->projections.items[0]),
		    "%s survives", name))
		tap_note("error", error);
}

static void check_values(void)
{
	const struct expr *deep = expr_constant(&arena, value_integer(TYPE_SIGNED, 1));
	char *bytes = NEW_ARRAY(&arena, char, 256);

	for (int i = 0; i < 256; i++)
		bytes[i] = (char)i;
	for (int i = 0; i < 600; i++)
		deep = expr_new(&arena, OP_NEGATE, TYPE_SIGNED, deep, NULL);
	check_survives(expr_constant(&arena, value_text(bytes, 256)), "every byte");
	check_survives(expr_constant(&arena, value_text(bytes + 1, 127)), "all of ASCII");
	check_survives(expr_constant(&arena, value_text(NULL, 0)), "empty text");
	check_survives(expr_constant(&arena, value_integer(TYPE_UNSIGNED, UINT64_MAX)), "2^64 - 1");
	check_survives(expr_constant(&arena, value_integer(TYPE_SIGNED, 1ULL << 63)), "-2^63");
	check_survives(expr_constant(&arena, (struct value){ .type = TYPE_REAL, .real = 0.1 }),
		       "0.1");
	check_survives(
		expr_constant(&arena, (struct value){ .type = TYPE_REAL, .real = -INFINITY }),
		"an infinity");
	check_survives(expr_constant(&arena, VALUE_NULL), "NULL");
	check_survives(deep, "a deep expression");
}

static void check_newer(void)
{
	struct read_plan plan = { .program.prefix = PREFIX };

	tap_is_str(read_back("{\"format\": 3, \"any\": []}", &plan),
		   "/run/histql/kept.view is in format 3, and this histql reads formats 1 to 2",
		   "a newer format is named");
	tap_is_int(read_plan_decode(&arena,
				    text_of("{\"columns\":[{\"name\":\"n\",\"type\":\"s64\","
					    "\"kind\":\"number\",\"unit\":\"unknown\"}]}"),
				    &plan),
		   DECODED, "the least of plans is read");
	plan = (struct read_plan){ .program.prefix = PREFIX };
	tap_is_int(
		read_plan_decode(&arena,
				 text_of("{\"columns\":[{\"name\":\"n\",\"type\":\"s64\","
					 "\"kind\":\"number\",\"unit\":\"unknown\",\"scale\":2}]}"),
				 &plan),
		DECODING_INVALID, "a member that is unknown is not passed over");
}

/* Else a view that uses it could not be stored. */
static void check_signatures(void)
{
#define OP_OF(value, name) value,
	static const enum op ops[] = { SCALAR_FUNCTIONS(OP_OF) };
	struct buffer lacking = { .arena = &arena };

	for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
		if (!op_function(ops[i])->most_args)
			buffer_printf(&lacking, "%s%s", lacking.length ? " " : "", op_name(ops[i]));
	tap_is_str(buffer_text(&lacking), "case cast column constant in_scope pick subquery",
		   "all but these state their arguments");
}

int main(void)
{
	check_blame(EMFILE, VIEW_FAILED, "EMFILE is the process's failure, and hides no view");
	check_blame(ENFILE, VIEW_FAILED, "so is ENFILE");
	check_blame(ENOMEM, VIEW_FAILED, "so is ENOMEM");
	check_blame(ELOOP, VIEW_BAD_FILE, "a symbolic link is the file's fault");
	check_blame(ENOENT, VIEW_OK, "a file that has just gone is no error");
	check_values();
	check_newer();
	check_signatures();
	arena_free(&arena);
	return tap_done();
}
