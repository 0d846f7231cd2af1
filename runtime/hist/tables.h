/* runtime/hist/tables.h - reads a program's kernel tables, and accounts for all that they lack. */
#ifndef RUNTIME_HIST_TABLES_H
#define RUNTIME_HIST_TABLES_H

#include "codegen/program.h"
#include "executor/executor.h"
#include "runtime/tracefs/control.h"

struct tables;

enum table_reading {
	READING_INTERVAL, /* events go on, and another reading will follow */
	READING_ONLY,	  /* events go on, and this is the only reading */
	READING_LAST,	  /* events have stopped, so every total must agree */
};

/* The arguments outlive it. Every call that returns false or NULL has filled `diag`. */
struct tables *tables_open(const struct control *control, const struct program *program,
			   struct losses *losses, struct diag *diag);
void tables_close(struct tables *tables);

/* Merges what the tables have counted since the last reading. */
bool tables_read(struct tables *tables, struct executor *executor, enum table_reading reading);

/* Looks for drops, unless the last look was too recent for what it cost. */
bool tables_watch(struct tables *tables);

/* Once events have stopped: counts the last drops, and what the audits find. */
bool tables_audit(struct tables *tables);

/*
 * The same while events go on: it counts only what is certainly lost. Unless `is_last`, it reads
 * the tables no more often than tables_watch().
 */
bool tables_audit_running(struct tables *tables, bool is_last);

/* Reads the tables. Later audits leave out what they have lost so far. */
bool tables_start_audit(struct tables *tables);

/* The texts that triggers could not read, when the tables were last read. */
uint64_t tables_unreadable(const struct tables *tables);

/* Those of the busiest table, when it was last read. */
uint64_t tables_hits(const struct tables *tables);

/* What the events that they had counted by then cost in triggers, by the program's estimates. */
uint64_t tables_instructions(const struct tables *tables);

#endif
