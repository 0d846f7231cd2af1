/*
 * A file is a line with the format's version, and then a fixed row of items. A number is a line. A
 * text is a line with its length, its bytes and a newline; a missing text is the line "-".
 */
#include "runtime/views/store.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/escape.h"
#include "base/scan.h"
#include "runtime/tracefs/owner.h"

#define HEADING "histql materialized view, format "
#define VIEW_SUFFIX ".view"
#define PENDING_STEM "pending."

enum {
	FORMAT_VERSION = 1
};

struct store_name store_name_of(const char *view)
{
	size_t length = strlen(view);
	struct store_name name = { "" };

	if (!length || length >= VIEW_NAME_BYTES)
		return name;
	for (size_t i = 0; i < length; i++) {
		unsigned char byte = (unsigned char)view[i];

		if (byte > 127 || !(isalnum(byte) || byte == '_'))
			return (struct store_name){ "" };
		name.text[i] = (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
	}
	memcpy(name.text + length, VIEW_SUFFIX, sizeof(VIEW_SUFFIX));
	return name;
}

struct store_name store_pending_name(const char *prefix)
{
	struct store_name name;

	(void)snprintf(name.text, sizeof(name.text), PENDING_STEM "%s", prefix);
	return name;
}

const char *store_pending_prefix(const char *file)
{
	struct text rest = text_of(file);

	return text_skip(&rest, PENDING_STEM) && rest.length == PREFIX_LENGTH &&
			       owner_is_prefixed(rest)
		       ? rest.bytes
		       : NULL;
}

bool store_is_view_name(const char *file)
{
	const char *dot = strchr(file, '.');

	return dot && !strcmp(dot, VIEW_SUFFIX);
}

/* What the files hold is written to tracefs as root, so nobody else may have a hand in them. */
static bool check_trusted(int fd, const char *file, struct diag *diag)
{
	struct stat status;

	if (!fstat(fd, &status) && !status.st_uid && !(status.st_mode & (S_IWGRP | S_IWOTH)))
		return true;
	diag_system(diag, STORE_DIRECTORY "/%s can be written by others than root", file);
	return diag_hint(diag, "Check what it holds, and then give it to root alone.");
}

bool store_open(bool create, int *store, struct diag *diag)
{
	*store = -1;
	if (geteuid())
		return !create || diag_system(diag, "only root can keep materialized views");
	if (create && mkdir(STORE_DIRECTORY, 0700) && errno != EEXIST)
		return diag_system(diag, "cannot create " STORE_DIRECTORY ": %s", strerror(errno));
	*store = open(STORE_DIRECTORY, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (*store < 0)
		return (!create && (errno == ENOENT || errno == EACCES)) ||
		       diag_system(diag, "cannot open " STORE_DIRECTORY ": %s", strerror(errno));
	if (check_trusted(*store, "", diag))
		return true;
	file_close(store);
	return false;
}

static void put_number(struct buffer *out, uint64_t number)
{
	buffer_printf(out, "%" PRIu64 "\n", number);
}

static void put_text(struct buffer *out, struct text text)
{
	put_number(out, text.length);
	buffer_add(out, text.bytes, text.length);
	buffer_putc(out, '\n');
}

static void put_string(struct buffer *out, const char *string)
{
	if (string)
		put_text(out, text_of(string));
	else
		buffer_puts(out, "-\n");
}

static void put_steps(struct buffer *out, const struct steps *steps)
{
	put_number(out, steps->count);
	LIST_EACH(step, *steps) {
		put_number(out, step->kind);
		put_number(out, step->instance_id);
		put_string(out, step->file);
		put_string(out, step->text);
		put_string(out, step->undo);
	}
}

bool store_write(int store, const struct view_definition *definition, const struct program *program,
		 struct diag *diag)
{
	struct store_name name = store_pending_name(definition->prefix);
	struct buffer out = { 0 };
	int fd, error;

	buffer_puts(&out, HEADING);
	put_number(&out, FORMAT_VERSION);
	put_string(&out, definition->name);
	put_string(&out, definition->prefix);
	put_text(&out, definition->sql);
	put_number(&out, definition->table_size);
	put_number(&out, definition->yields_rows);
	for (size_t i = 0; i < INSTANCES; i++)
		put_string(&out, program->instances[i]);
	put_steps(&out, &program->install);
	put_steps(&out, &program->open);
	if (out.failed) {
		buffer_free(&out);
		return diag_no_memory(diag);
	}
	fd = openat(store, name.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	error = fd < 0 ? errno : file_write_all(fd, out.bytes, out.length);
	if (fd >= 0 && close(fd) && !error)
		error = errno;
	buffer_free(&out);
	return !error || diag_system(diag, "cannot write " STORE_DIRECTORY "/%s: %s", name.text,
				     strerror(error));
}

/* Once it has failed, it gives zeros. */
struct parser {
	struct text rest;
	struct arena *arena;
	bool is_damaged, lacks_memory;
};

static uint64_t take_number(struct parser *parser, uint64_t most)
{
	uint64_t number;

	if (!parser->is_damaged && text_take_number(&parser->rest, &number) &&
	    text_skip(&parser->rest, "\n") && number <= most)
		return number;
	parser->is_damaged = true;
	return 0;
}

static struct text take_text(struct parser *parser)
{
	struct text text = { NULL, 0 };

	if (text_skip(&parser->rest, "-\n"))
		return text;
	text.length = take_number(parser, SIZE_MAX);
	if (parser->is_damaged || text.length >= parser->rest.length) {
		parser->is_damaged = true;
		return (struct text){ NULL, 0 };
	}
	text.bytes = arena_text(parser->arena, parser->rest.bytes, text.length);
	parser->lacks_memory |= !text.bytes;
	parser->rest.bytes += text.length;
	parser->rest.length -= text.length;
	parser->is_damaged = !text_skip(&parser->rest, "\n");
	return text;
}

static void take_steps(struct parser *parser, const struct program *program, struct steps *steps)
{
	size_t count = take_number(parser, parser->rest.length);

	steps->items = NEW_ARRAY(parser->arena, struct step, count + 1);
	parser->lacks_memory |= !steps->items;
	while (steps->items && steps->count < count) {
		struct step *step = &steps->items[steps->count++];

		step->kind = (enum step_kind)take_number(parser, STEP_REPLACE);
		step->instance_id = (enum instance_id)take_number(parser, INSTANCES - 1);
		step->file = take_text(parser).bytes;
		step->text = take_text(parser).bytes;
		step->undo = take_text(parser).bytes;
		if ((step->kind != STEP_INSTANCE && (!step->file || !step->text)) ||
		    (step->instance_id == INSTANCE_TOP ? step->kind != STEP_APPEND
						       : !program->instances[step->instance_id]))
			parser->is_damaged = true;
	}
}

static bool parse(struct text text, const char *file, struct stored_view *view, struct diag *diag)
{
	struct parser parser = { .rest = text, .arena = &view->arena };
	struct view_definition *definition = &view->definition;
	uint64_t version;

	parser.is_damaged = !text_skip(&parser.rest, HEADING);
	version = take_number(&parser, UINT64_MAX);
	if (!parser.is_damaged && version != FORMAT_VERSION) {
		diag_system(diag,
			    STORE_DIRECTORY "/%s is in format %" PRIu64
					    ", and this histql reads format %d",
			    file, version, FORMAT_VERSION);
		return diag_hint(diag, "Drop the view with the histql that made it.");
	}
	definition->name = take_text(&parser).bytes;
	definition->prefix = view->program.prefix = take_text(&parser).bytes;
	definition->sql = take_text(&parser);
	definition->table_size = (uint32_t)take_number(&parser, UINT32_MAX);
	definition->yields_rows = take_number(&parser, 1);
	for (size_t i = 0; i < INSTANCES; i++)
		view->program.instances[i] = take_text(&parser).bytes;
	take_steps(&parser, &view->program, &view->program.install);
	take_steps(&parser, &view->program, &view->program.open);
	if (parser.lacks_memory)
		return diag_no_memory(diag);
	if (parser.is_damaged || parser.rest.length || !definition->name ||
	    !definition->sql.bytes || !definition->prefix ||
	    !store_pending_prefix(store_pending_name(definition->prefix).text))
		return diag_system(diag, STORE_DIRECTORY "/%s is damaged", file);
	return true;
}

bool store_read(int store, const char *file, struct stored_view **view, struct diag *diag)
{
	int fd = openat(store, file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct buffer text = { 0 };
	int error = fd < 0 ? errno : file_read_rest(fd, &text);
	bool ok = !error;

	*view = NULL;
	/* A message that names the file blames it, and its view is then passed over. */
	if (error == ENOMEM || error == EMFILE || error == ENFILE)
		diag_system(diag, "cannot read the stored views: %s", strerror(error));
	else if (error && error != ENOENT)
		diag_system(diag, "cannot read " STORE_DIRECTORY "/%s: %s", file, strerror(error));
	if (ok) {
		*view = calloc(1, sizeof(**view));
		ok = *view ? check_trusted(fd, file, diag) &&
				     parse(buffer_contents(&text), file, *view, diag)
			   : diag_no_memory(diag);
	}
	if (!ok) {
		views_free(*view);
		*view = NULL;
	}
	buffer_free(&text);
	file_close(&fd);
	return ok || error == ENOENT;
}

void views_free(struct stored_view *first)
{
	while (first) {
		struct stored_view *view = first;

		first = view->next;
		arena_free(&view->arena);
		free(view);
	}
}
