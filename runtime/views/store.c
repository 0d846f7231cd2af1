#include "runtime/views/store.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/scan.h"
#include "runtime/tracefs/owner.h"

#define VIEW_SUFFIX ".view"
#define PENDING_STEM "pending."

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

bool store_write(int store, const struct view_definition *definition, const struct read_plan *plan,
		 bool is_longer, struct diag *diag)
{
	struct store_name name = store_pending_name(definition->prefix);
	struct buffer out = { 0 };
	int fd, error;

	if (!view_file_print(definition, plan, &out, diag)) {
		buffer_free(&out);
		return false;
	}
	/* It is never truncated: after a kill, only this file says whose a row view's event is. */
	fd = openat(store, name.text, O_WRONLY | O_CLOEXEC | (is_longer ? 0 : O_CREAT | O_EXCL),
		    0600);
	error = fd < 0 ? errno : file_write_all(fd, out.bytes, out.length);
	if (fd >= 0 && close(fd) && !error)
		error = errno;
	buffer_free(&out);
	return !error || diag_system(diag, "cannot write " STORE_DIRECTORY "/%s: %s", name.text,
				     strerror(error));
}

static enum view_outcome read_failed(const char *file, int error, struct diag *diag)
{
	if (error == ENOMEM || error == EMFILE || error == ENFILE) {
		diag_system(diag, "cannot read the stored views: %s", strerror(error));
		return VIEW_FAILED;
	}
	diag_system(diag, "cannot read " STORE_DIRECTORY "/%s: %s", file, strerror(error));
	return VIEW_BAD_FILE;
}

enum view_outcome store_read(int store, const char *file, struct stored_view **view,
			     struct diag *diag)
{
	int fd = openat(store, file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct buffer text = { 0 };
	int error = fd < 0 ? errno : file_read_rest(fd, &text);
	enum view_outcome outcome;

	*view = error ? NULL : calloc(1, sizeof(**view));
	if (error == ENOENT)
		outcome = VIEW_OK;
	else if (!*view)
		outcome = read_failed(file, error ? error : ENOMEM, diag);
	else if (!check_trusted(fd, file, diag))
		outcome = VIEW_BAD_FILE;
	else
		outcome = view_file_parse(buffer_contents(&text), file, *view, diag);
	if (outcome != VIEW_OK) {
		views_free(*view);
		*view = NULL;
	}
	buffer_free(&text);
	file_close(&fd);
	return outcome;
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
