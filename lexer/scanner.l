/* lexer/scanner.l - finds where tokens start and end; token.c gives them their values. */
%option reentrant 8bit never-interactive nodefault warn
%option noyywrap nounput noinput noyyalloc noyyrealloc noyyfree
%option prefix="sql_scanner_" outfile="lex.yy.c"
%option extra-type="struct lexer *"

%top{
#include "lexer/lexer.h"
}

%{
#define YY_DECL static enum token_kind scan(yyscan_t yyscanner)
#define YY_USER_ACTION                                                                             \
	yyextra->token.span.start = yyextra->token.span.end;                                       \
	yyextra->token.span.end += (uint32_t)yyleng;
#define yyterminate() return TOKEN_END

/* Scanning a buffer in memory can fail only for want of memory. */
#define YY_FATAL_ERROR(message) longjmp(*yyget_extra(yyscanner)->arena->exhausted, 1)
static void yy_fatal_error(const char *message, yyscan_t scanner) __attribute__((unused));
%}

TAIL		[\x80-\xbf]
MICRO		\xc2\xb5
ACCENTED	\xc3[\x80-\x96\x98-\xb6\xb8-\xbf]|[\xc4-\xdf]{TAIL}
SCRIPT		([\xe0\xe1\xe4-\xed]{TAIL}|\xe3[\x81-\xbf]){TAIL}
LETTER		[A-Za-z_]|{MICRO}|{ACCENTED}|{SCRIPT}
WORD		{LETTER}({LETTER}|[0-9])*
DECIMAL		([0-9]+("."[0-9]*)?|"."[0-9]+)([eE][-+]?[0-9]+)?

/* What editors and web pages put for a space: no-break, typographic and zero-width ones. */
WIDE_BLANK	\xc2?\xa0|\xe2\x80[\x80-\x8f\xa8\xa9\xaf]|\xe2\x81[\x9f\xa0]|\xe3\x80\x80|\xef\xbb\xbf
FENCE		"```"[A-Za-z]*[ \t]*

%%

[ \t\r\n\f\v\x1a]+|{WIDE_BLANK}	;
\\[ \t]*[\r\n]			;
"--"[^\r\n]*			;
"/*"([^*]|"*"+[^*/])*"*"+"/"	;
"/*"				return token_unfinished(yyextra, 2, "comment");
^({FENCE}\n|"```")		;
"#!"[^\r\n]*			{
					if (yyextra->token.span.start)
						return token_stray(yyextra);
				}

"$"?{WORD}			return token_plain(yyextra, TOKEN_WORD, 0);
\\{WORD}			return token_plain(yyextra, TOKEN_QUOTED_NAME, 1);
`([^`\n]|``)*`			return token_quoted(yyextra, TOKEN_QUOTED_NAME);
'([^']|'')*'			return token_quoted(yyextra, TOKEN_STRING);
\"([^"]|\"\")*\"		return token_quoted(yyextra, TOKEN_STRING);
`				return token_unfinished(yyextra, 1, "name");
['"]				return token_unfinished(yyextra, 1, "string");
{DECIMAL}{WORD}?		return token_number(yyextra);

"=="|"!="|"<>"|"<="|">="|"<<"|">>"|"&&"|"||"|"->"|"::"	|
[-+*/%&|<>=!~(),.:;\[\]]	return token_plain(yyextra, TOKEN_SYMBOL, 0);

.				return token_stray(yyextra);

%%

void *yyalloc(yy_size_t size, yyscan_t scanner)
{
	return arena_array(yyget_extra(scanner)->arena, 1, size);
}

/* Only refilling from a file and stacking buffers would grow anything, and neither is used. */
void *yyrealloc(void *old, yy_size_t size, yyscan_t scanner)
{
	(void)old;
	(void)size;
	(void)scanner;
	return NULL;
}

void yyfree(void *memory, yyscan_t scanner)
{
	(void)memory;
	(void)scanner;
}

void lexer_start(struct lexer *lexer)
{
	uint32_t start = lexer->token.span.end;

	(void)yylex_init_extra(lexer, &lexer->scanner);
	(void)yy_scan_bytes(lexer->text.bytes + start, (int)(lexer->text.length - start),
			    lexer->scanner);
}

struct token lexer_next(struct lexer *lexer)
{
	lexer->token = (struct token){ .span = lexer->token.span };
	lexer->token.kind = scan(lexer->scanner);
	if (lexer->token.kind == TOKEN_END)
		lexer->token.span.start = lexer->token.span.end;
	return lexer->token;
}
