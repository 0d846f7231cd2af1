/* source/answers/coding.h - the answers as text. One function both writes and reads each part. */
#ifndef SOURCE_ANSWERS_CODING_H
#define SOURCE_ANSWERS_CODING_H

#include <uthash.h>

#include "base/buffer.h"
#include "source/answers/answers.h"

/* Each kind of question uses some of them. */
struct answer {
	const struct probe *probe;
	const struct probe_column *column;
	const struct signature *signature;
	const char *name, *alias;
	uint64_t number;
};

struct known_answer {
	UT_hash_handle hh; /* by its question */
	struct answer answer;
};

/* Things that several answers may share. The text has each once, and then only its number. */
struct shared {
	const void **items;
	size_t count, capacity;
};

struct answers {
	struct catalog_ops ops; /* the catalog's, with add_user_name replaced */
	struct catalog live;	/* its operations as they were; zeroed for a file */
	struct known_answer *known;
	struct shared fields, columns, probes;
	struct buffer question;

	struct buffer text; /* is written; or else */
	struct text rest;   /* is read */
	bool is_reading, is_damaged;

	jmp_buf exhausted;
	struct arena arena;
};

/* From 1; or 0 if it is not there. */
size_t shared_number(const struct shared *shared, const void *item);

/* The arena jumps. */
void code_answer(struct answers *answers, const char **question, struct answer *answer);

#endif
