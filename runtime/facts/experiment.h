/* runtime/facts/experiment.h - fires known events in a private instance, and shows what came of
 * them. */
#ifndef RUNTIME_FACTS_EXPERIMENT_H
#define RUNTIME_FACTS_EXPERIMENT_H

#include "catalog/facts.h"
#include "codegen/emit/trigger.h"
#include "runtime/tracefs/install.h"

struct experiment {
	const char *prefix; /* the instance's name, and the start of every name that it defines */
	uint64_t pid;	    /* of this thread, as events show it. No other task's events get in */
	struct arena arena;

	/* For experiment.c. */
	jmp_buf ended;
	enum truth outcome;
	struct control control;
	struct program program;
	struct installation installation;
	struct buffer text;
	struct diag ignored;
};

/*
 * Gives what `holds` returns, and removes all that it made. `diag` gets a failure to remove that.
 *
 * The calls below do not return if they fail. A command that the kernel does not understand means
 * no. Any other failure, such as a lack of memory or permission, means unknown.
 */
enum truth experiment_run(const char *tracefs, bool (*holds)(struct experiment *),
			  struct diag *diag);

/* Ends the experiment as unknown, unless `condition` is true. */
void experiment_needs(struct experiment *experiment, bool condition);

/* Append to a file of the instance, or replace its contents. `undo` may be NULL. */
void experiment_set(struct experiment *experiment, const char *file, const char *text,
		    const char *undo);
void experiment_replace(struct experiment *experiment, const char *file, const char *text);

/* `event` is SYSTEM/NAME. */
void experiment_enable(struct experiment *experiment, const char *event);
void experiment_add_trigger(struct experiment *experiment, const char *event,
			    const struct trigger *trigger);

/* These two give the new event its name, and return it as SYSTEM/NAME. */
const char *experiment_define_synthetic(struct experiment *experiment, struct synthetic *synthetic);
const char *experiment_define_probe(struct experiment *experiment, struct event *probe);

/* A file of the instance, with each run of white space as one space. It lasts until the next call.
 */
const char *experiment_read(struct experiment *experiment, const char *file);

/* Whether the text is in the `hist` file of `event`, as experiment_read() gives that. */
bool experiment_hist_has(struct experiment *experiment, const char *event, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* Every kernel has this event, and a thread can fire it with no effect and a known `pid`. */
#define WAIT "sched/sched_process_wait"
#define WAIT_DOTTED "sched.sched_process_wait"

void fire_wait(unsigned times);

/* The smallest trigger with that key. */
struct trigger keyed_by(struct experiment *experiment, struct formula key);

#endif
