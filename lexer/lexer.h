/* lexer/lexer.h - SQL text to tokens. Needs an arena with `exhausted` set. */
#ifndef LEXER_LEXER_H
#define LEXER_LEXER_H

#include "base/diag.h"
#include "base/value.h"

enum dialect {
	DIALECT_HISTQL,
	DIALECT_SQLHIST, /* numbers are whole, and octal after a leading 0 */
};

enum token_kind {
	TOKEN_END,
	TOKEN_ERROR,
	TOKEN_WORD, /* a keyword or a name; the parser knows which */
	TOKEN_QUOTED_NAME,
	TOKEN_STRING,
	TOKEN_NUMBER,
	TOKEN_SYMBOL,
};

struct token {
	enum token_kind kind;
	struct span span;
	const char *text;    /* without quotes */
	struct value number; /* never negative */
	bool has_unit;
};

struct lexer {
	struct arena *arena;
	struct diag *diag;
	struct text text;
	enum dialect dialect;
	bool ended_early; /* the error is that the text ends inside a string or a comment */
	struct token token;
	void *scanner;
};

/*
 * Set the first four members and zero the rest. To skip the start of the text, also set
 * `token.span.end`. There is nothing to free.
 */
void lexer_start(struct lexer *lexer);

/* TOKEN_ERROR fills `diag`. */
struct token lexer_next(struct lexer *lexer);

/*
 * Decodes what a byte-order mark says is UTF-16 or UTF-32, drops the mark, and turns CRLF into LF.
 * `text` is set after an error too, as the error's span counts in it.
 */
bool text_normalise(struct arena *arena, struct text raw, struct text *text, struct diag *diag);

/* For the scanner: these complete `lexer->token`, whose span is set, and return its kind. */
enum token_kind token_plain(struct lexer *lexer, enum token_kind kind, size_t skip);
enum token_kind token_quoted(struct lexer *lexer, enum token_kind kind);
enum token_kind token_number(struct lexer *lexer);
enum token_kind token_unfinished(struct lexer *lexer, size_t opening, const char *what);
enum token_kind token_stray(struct lexer *lexer);

#endif
