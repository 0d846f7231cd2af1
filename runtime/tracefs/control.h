/* runtime/tracefs/control.h - the one way to tracefs's files. It never mounts anything. */
#ifndef RUNTIME_TRACEFS_CONTROL_H
#define RUNTIME_TRACEFS_CONTROL_H

#include "base/descriptor.h"
#include "base/diag.h"
#include "base/scan.h"
#include "source/file.h"

struct control {
	const char *root;
	int directory;
	struct tracefs_instance *top;
};

/* From the root of tracefs. One that would be too long is empty, and so names nothing. */
struct path {
	char text[1024];
};

/* `instance` is NULL for the top level, and `file` for the instance's directory. */
struct path path_in(const char *instance, const char *file);
struct path path_of_event(const char *instance, const char *event, const char *file);
struct path path_of_cpu(const char *instance, unsigned cpu, const char *file);

/* `root` outlives it. After a failure it needs no closing, though that does no harm. */
bool control_open(struct control *control, const char *root, struct diag *diag);
void control_close(struct control *control);

/* A descriptor, or -1 and errno. */
int control_open_file(const struct control *control, const struct path *path, int flags);

/* The next six return 0 or an errno. A write is one line. */
int control_read(const struct control *control, const struct path *path, struct buffer *out);
int control_append(const struct control *control, const struct path *path, const char *text);

/* On a shared file, truncating removes everyone's entries: only for instances of our own. */
int control_replace(const struct control *control, const struct path *path, const char *text);
int control_make_instance(const struct control *control, const char *instance);

/*
 * These two need no memory, and succeed if the object is already gone. While it is busy they try
 * again, until `deadline`.
 */
int control_take_back(const struct control *control, const struct path *path, const char *text,
		      uint64_t deadline);
int control_remove_instance(const struct control *control, const char *instance, uint64_t deadline);

/* A new instance has the top level's options. Undoes those that would get in our way. */
bool control_reset_options(const struct control *control, const char *instance, struct diag *diag);

bool control_has(const struct control *control, const struct path *path);

/* Puts the name of each instance, and a newline, into `names`. Returns 0 or an errno. */
int control_list_instances(const struct control *control, struct buffer *names);

/* Fills `diag` with "cannot VERB PATH", the reason and what to do. Returns false. */
bool control_failed(const struct control *control, const char *verb, const struct path *path,
		    int error, struct diag *diag);

/* As control_read(), and reports a failure. */
bool control_fetch(const struct control *control, const struct path *path, struct buffer *out,
		   struct diag *diag);

#endif
