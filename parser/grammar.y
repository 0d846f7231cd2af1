/* parser/grammar.y - the language, and after it the sqlhist dialect. Actions look nothing up. */
%require "3.6"
%define api.pure full
%define api.prefix {sql_yy}
%define api.token.prefix {T_}
%define api.location.type {struct span}
%define parse.error custom
%define parse.lac full
%locations
%param {struct parser *parser}
%expect 0

%code requires {
#include "parser/parser.h"
}

%code {
#include "base/escape.h"

/* The stacks never grow, so a jump out of the parser leaves nothing to free. */
#define YYINITDEPTH (6 * MOST_EXPRESSION_DEPTH)
#define YYMAXDEPTH YYINITDEPTH
#define YYMALLOC(size) ((void)(size), (void *)0)
#define YYFREE(memory) ((void)(memory))

/* An empty rule lies at the end of what came before it. */
#define YYLLOC_DEFAULT(span, parts, count)                                                         \
	((span).end = YYRHSLOC(parts, count).end,                                                  \
	 (span).start = (count) ? YYRHSLOC(parts, 1).start : (span).end)

#define NODE(kind, span, a, b) syntax_new(parser, SYNTAX_##kind, span, a, b)
#define NEGATED(negated, node) syntax_negated_if(parser, negated, node)
#define NONE ((struct syntaxes){ 0 })

/* Syntax errors go to yyreport_syntax_error(), so this one is a full stack. */
static void sql_yyerror(const struct span *span, struct parser *parser, const char *message)
{
	(void)message;
	diag_query(parser->diag, *span, "this statement is nested too deeply");
}
}

%union {
	bool flag;
	int token;
	struct span span;
	struct { const struct syntax *count, *offset; } limit;
	struct { enum syntax_kind kind; bool negated; } match;
	struct syntax_row row;
	struct syntax_rows rows;
	enum syntax_set_operator set_operator;
	struct syntax_operand operand;
	struct syntax_operands operands;
	struct syntax_with with;
	const char *text;
	enum syntax_kind kind;
	struct syntax *node;
	struct syntaxes nodes;
	struct syntax_call *call;
	struct syntax_item item;
	struct syntax_items items;
	struct syntax_table *table;
	struct syntax_join *join;
	struct syntax_joins joins;
	struct syntax_withs withs;
	struct syntax_capture *capture;
	struct syntax_select *select;
	struct statement *statement;
}

%token END_OF_TEXT 0 "the end"
%token OWN_DIALECT SQLHIST_DIALECT ONE_ITEM
%token <text> NAME "a name" STRING "a string"
%token <node> NUMBER "a number"
%token NOT_EQUAL "!=" LESS_EQUAL "<=" GREATER_EQUAL ">=" SHIFT_LEFT "<<" SHIFT_RIGHT ">>"
%token ARROW "->" GLOB_SIGN "~" PIPES "||" COLONS "::"

/* Only these are reserved. */
%token AND AS BETWEEN CASE DISTINCT ELSE FROM IN IS JOIN NOT NULL ON OR SELECT THEN WHEN WHERE

%token <text> ASC ASOF BY CAPTURE CAST CREATE CROSS DESC DESCRIBE DROP END EXCEPT EXISTS EXPLAIN
%token <text> FILTER FOREIGN FULL GLOB GROUP HAVING IF INNER INTERSECT ISNULL LEFT LIKE LIMIT
%token <text> MATERIALIZED NATURAL NOTNULL NULLS ORDER OUTER OVER PARTITION RIGHT SHOW TABLES
%token <text> UNION UNLESS USING VIEW VIEWS WITHIN

/* Where one of these could be an alias or a column, tokens.c makes it a NAME. */
%token <text> ESCAPE ILIKE OFFSET REGEXP
%token ALL FUNCTIONS NULL_TEST PROBES SET VALUES WITH

%type <flag> materialized not in between descending
%type <token> quantifier
%type <span> frame
%type <limit> limit
%type <match> match
%type <row> row
%type <rows> rows
%type <set_operator> set_operator
%type <operand> next_operand
%type <operands> set_operands
%type <with> with
%type <text> name item_word table_word item_alias table_alias table_name type_words pattern
%type <text> sqlhist_label
%type <kind> match_kind sqlhist_relation sqlhist_sign
%type <node> expr operand primary column call cases case_subject case_else string star
%type <node> enclosed type short_type where having sort_key filter within
%type <node> sqlhist_value sqlhist_sum sqlhist_field sqlhist_cast sqlhist_keys sqlhist_key
%type <node> sqlhist_where sqlhist_pieces sqlhist_piece sqlhist_group sqlhist_terms sqlhist_test
%type <node> sqlhist_literal
%type <nodes> exprs maybe_exprs names strings group order sort_keys partition column_names
%type <call> window
%type <item> item sqlhist_item
%type <items> items sqlhist_items
%type <table> table source named_table sqlhist_table sqlhist_event
%type <join> join join_start join_kind join_sides
%type <joins> joins sqlhist_join
%type <withs> withs
%type <capture> capture
%type <select> select body simple_select from set_operand
%type <statement> statement explainable

/* SQLite's order. NOT stands here for NOT IN, NOT LIKE and the like. */
%left OR "||"
%left AND
%precedence PREFIX_NOT
%left '=' "!=" IS ISNULL NOTNULL IN BETWEEN LIKE ILIKE GLOB "~" REGEXP NOT
%precedence ESCAPE
%left '<' "<=" '>' ">="
%left '&' '|' "<<" ">>"
%left '+' '-'
%left '*' '/' '%'
%precedence SIGN

%%

text
	: OWN_DIALECT script
	| SQLHIST_DIALECT sqlhist
	| ONE_ITEM item	{ parser->item = $2; }
	;

script
	: maybe_statement
	| script ';' { parser->gap_start = @2.end; } maybe_statement
	;

maybe_statement
	: %empty
	| statement {
		$1->span = @1;
		$1->source = parser->lexer.text;
		$1->comment = leading_comment(parser->arena, $1->source,
					      (struct span){ parser->gap_start, @1.start });
		LIST_PUSH(parser->arena, *parser->statements, *$1);
	}
	;

statement
	: explainable
	| EXPLAIN explainable	{ $$ = $2; $$->explain = true; }
	| SHOW TABLES pattern	{ $$ = syntax_statement(parser, STATEMENT_SHOW_TABLES, $3, @3); }
	| SHOW FUNCTIONS pattern { $$ = syntax_statement(parser, STATEMENT_SHOW_FUNCTIONS, $3, @3); }
	| SHOW PROBES pattern	{ $$ = syntax_statement(parser, STATEMENT_SHOW_PROBES, $3, @3); }
	| SHOW VIEWS		{ $$ = syntax_statement(parser, STATEMENT_SHOW_VIEWS, NULL, @$); }
	| SET name '=' expr	{ $$ = syntax_statement(parser, STATEMENT_SET, $2, @2); $$->value = $4; }
	| DESCRIBE name name	{ $$ = syntax_describe_type(parser, @2, $2, @3, $3); }
	| DESCRIBE source {
		$$ = syntax_statement(parser, STATEMENT_DESCRIBE, NULL, @2);
		$$->table = $2;
	}
	| DROP materialized VIEW IF EXISTS name {
		$$ = syntax_statement(parser, STATEMENT_DROP_VIEW, $6, @6);
		$$->materialized = $2;
		$$->if_exists = true;
	}
	| DROP materialized VIEW name {
		$$ = syntax_statement(parser, STATEMENT_DROP_VIEW, $4, @4);
		$$->materialized = $2;
	}
	;

explainable
	: select {
		$$ = syntax_statement(parser, STATEMENT_SELECT, NULL, NO_SPAN);
		$$->select = $1;
	}
	| CREATE materialized VIEW name column_names AS select {
		$$ = syntax_statement(parser, STATEMENT_CREATE_VIEW, $name, @name);
		$$->materialized = $materialized;
		$$->select = $select;
		if ($column_names.count) {
			struct syntax_table *renamed = syntax_table(parser, $select->span, NULL, NULL);

			renamed->select = $select;
			renamed->alias = $name;
			renamed->columns = $column_names;
			$$->select = syntax_select_all(parser, renamed);
			$$->column_names = @column_names;
		}
	}
	;

pattern		: %empty { $$ = NULL; @$ = @0; } | LIKE STRING { $$ = $2; @$ = @2; } ;
materialized	: %empty { $$ = false; } | MATERIALIZED { $$ = true; } ;

select
	: body order limit capture {
		$$ = $body;
		$$->span = @$;
		$$->order = $order;
		$$->limit = $limit.count;
		$$->offset = $limit.offset;
		$$->capture = $capture;
	}
	| WITH withs select {
		$$ = $3;
		if ($$->with.count)
			diag_query(parser->diag, @3, "one WITH lists all the names, between commas");
		$$->span = @$;
		$$->with = $2;
	}
	;

body
	: simple_select
	| set_operands	{ $$ = NEW(parser->arena, struct syntax_select); $$->operands = $1; }
	;

simple_select
	: SELECT quantifier items from where group having {
		$$ = $from;
		$$->span = @$;
		$$->distinct = $quantifier == T_DISTINCT;
		$$->all = $quantifier == T_ALL ? @quantifier : NO_SPAN;
		$$->items = $items;
		$$->where = $where;
		$$->group = $group;
		$$->having = $having;
	}
	| VALUES rows {
		$$ = NEW(parser->arena, struct syntax_select);
		$$->span = @$;
		$$->rows = $rows;
	}
	;

from
	: %empty		{ $$ = NEW(parser->arena, struct syntax_select); }
	| FROM table joins {
		$$ = NEW(parser->arena, struct syntax_select);
		syntax_set_from(parser, $$, $table, $joins);
	}
	;

rows
	: row		{ $$ = (struct syntax_rows){ 0 }; LIST_PUSH(parser->arena, $$, $1); }
	| rows ',' row	{ $$ = $1; LIST_PUSH(parser->arena, $$, $3); }
	;

row	: '(' exprs ')' { $$ = (struct syntax_row){ @$, $2 }; } ;

set_operands
	: set_operand next_operand {
		$$ = (struct syntax_operands){ 0 };
		LIST_PUSH(parser->arena, $$, (struct syntax_operand){ .select = $1 });
		LIST_PUSH(parser->arena, $$, $2);
	}
	| set_operands next_operand	{ $$ = $1; LIST_PUSH(parser->arena, $$, $2); }
	;

next_operand
	: set_operator quantifier set_operand {
		$$ = (struct syntax_operand){ { @1.start, @2.end }, $1, $2 == T_ALL, $3 };
	}
	;

set_operand	: simple_select | '(' select ')' { $$ = $2; } ;

set_operator
	: UNION		{ $$ = SYNTAX_UNION; }
	| INTERSECT	{ $$ = SYNTAX_INTERSECT; }
	| EXCEPT	{ $$ = SYNTAX_EXCEPT; }
	;

withs
	: with			{ $$ = (struct syntax_withs){ 0 }; LIST_PUSH(parser->arena, $$, $1); }
	| withs ',' with	{ $$ = $1; LIST_PUSH(parser->arena, $$, $3); }
	;

with
	: name column_names AS with_hint '(' select ')' {
		$$ = (struct syntax_with){ $name, @name, $select, $column_names };
	}
	;

with_hint	: materialized | NOT MATERIALIZED ;
column_names	: %empty { $$ = NONE; } | '(' names ')' { $$ = $2; } ;

quantifier
	: %empty	{ $$ = 0; }
	| DISTINCT	{ $$ = T_DISTINCT; }
	| ALL		{ $$ = T_ALL; }
	;

items
	: item			{ $$ = (struct syntax_items){ 0 }; LIST_PUSH(parser->arena, $$, $1); }
	| items ',' item	{ $$ = $1; LIST_PUSH(parser->arena, $$, $3); }
	;

item
	: expr item_alias	{ $$ = (struct syntax_item){ $1, $2, @1 }; }
	| star			{ $$ = (struct syntax_item){ $1, NULL, @1 }; }
	;

star
	: '*'			{ $$ = syntax_name(parser, @$, NULL, NULL, NULL); }
	| name '.' '*'		{ $$ = syntax_name(parser, @$, NULL, $1, NULL); }
	;

item_alias
	: %empty		{ $$ = NULL; }
	| item_word
	| AS name		{ $$ = $2; }
	| AS STRING		{ $$ = $2; }
	;

table
	: source
	| source table_alias column_names { $$ = $1; $$->alias = $2; $$->columns = $3; }
	;

table_alias	: table_word | AS name { $$ = $2; } ;

source
	: named_table
	| table_name ':' '*' {
		$$ = syntax_table(parser, @$, NULL, arena_printf(parser->arena, "%s:*", $1));
		$$->is_string = true;
	}
	| NAME '(' maybe_exprs ')' {
		$$ = syntax_table(parser, @$, NULL, $1);
		$$->is_function = true;
		$$->args = $3;
	}
	| '(' select ')'		{ $$ = syntax_table(parser, @$, NULL, NULL); $$->select = $2; }
	| '(' table joins ')'		{ $$ = syntax_nested_join(parser, @$, $2, $3); }
	;

named_table
	: name				{ $$ = syntax_table(parser, @$, NULL, $1); }
	| STRING			{ $$ = syntax_table(parser, @$, NULL, $1); $$->is_string = true; }
	| table_name '.' table_name	{ $$ = syntax_table(parser, @$, $1, $3); }
	| table_name ':' table_name	{ $$ = syntax_table(parser, @$, $1, $3); }
	;

table_name	: name | STRING ;

joins
	: %empty	{ $$ = (struct syntax_joins){ 0 }; }
	| joins join	{ $$ = $1; LIST_PUSH(parser->arena, $$, *$2); }
	;

join
	: join_start
	| join_start ON expr		{ $$ = $1; $$->span = @$; $$->on = $3; }
	| join_start USING '(' names ')' { $$ = $1; $$->span = @$; $$->using = $4; }
	| join UNLESS table ON expr {
		$$ = $1;
		if ($$->unless)
			diag_query(parser->diag, @2, "a join takes only one UNLESS");
		$$->unless = $3;
		$$->unless_on = $5;
	}
	;

join_start	: join_kind table { $$ = $1; $$->span = @$; $$->table = $2; } ;

join_kind
	: ','			{ $$ = NEW(parser->arena, struct syntax_join); }
	| CROSS JOIN		{ $$ = NEW(parser->arena, struct syntax_join); }
	| join_sides
	| NATURAL join_sides	{ $$ = $2; $$->natural = true; }
	| ASOF join_sides	{ $$ = $2; $$->asof = true; }
	;

join_sides
	: JOIN			{ $$ = NEW(parser->arena, struct syntax_join); }
	| INNER JOIN		{ $$ = NEW(parser->arena, struct syntax_join); }
	| LEFT outer JOIN	{ $$ = NEW(parser->arena, struct syntax_join); $$->left = true; }
	| RIGHT outer JOIN	{ $$ = NEW(parser->arena, struct syntax_join); $$->right = true; }
	| FULL outer JOIN	{ $$ = NEW(parser->arena, struct syntax_join); $$->left = $$->right = true; }
	;

outer	: %empty | OUTER ;

names
	: name			{ $$ = syntax_list(parser, NONE, syntax_name(parser, @1, NULL, NULL, $1)); }
	| names ',' name	{ $$ = syntax_list(parser, $1, syntax_name(parser, @3, NULL, NULL, $3)); }
	;

where	: %empty { $$ = NULL; } | WHERE expr { $$ = $2; } ;
group	: %empty { $$ = NONE; } | GROUP BY exprs { $$ = $3; } ;
having	: %empty { $$ = NULL; } | HAVING expr { $$ = $2; } ;
order	: %empty { $$ = NONE; } | ORDER BY sort_keys { $$ = $3; } ;

limit
	: %empty			{ $$.count = NULL; $$.offset = NULL; }
	| LIMIT expr			{ $$.count = $2; $$.offset = NULL; }
	| LIMIT expr OFFSET expr	{ $$.count = $2; $$.offset = $4; }
	| LIMIT expr ',' expr		{ $$.count = $4; $$.offset = $2; }
	| OFFSET expr			{ $$.count = NULL; $$.offset = $2; }
	| OFFSET expr LIMIT expr	{ $$.count = $4; $$.offset = $2; }
	;

sort_keys
	: sort_key			{ $$ = syntax_list(parser, NONE, $1); }
	| sort_keys ',' sort_key	{ $$ = syntax_list(parser, $1, $3); }
	;

sort_key
	: expr descending	{ $$ = $1; $$->descending = $2; }
	| expr descending NULLS NAME {
		$$ = $1;
		$$->descending = $2;
		$$->nulls = syntax_nulls(parser, @4, $4);
	}
	;

descending	: %empty { $$ = false; } | ASC { $$ = false; } | DESC { $$ = true; } ;

capture
	: %empty			{ $$ = NULL; }
	| CAPTURE strings ON primary	{ $$ = syntax_capture(parser, @$, $2, $4); }
	;

strings
	: string		{ $$ = syntax_list(parser, NONE, $1); }
	| strings ',' string	{ $$ = syntax_list(parser, $1, $3); }
	;

expr
	: expr OR expr			{ $$ = syntax_or(parser, @$, $1, false, $3); }
	| expr "||" expr		{ $$ = syntax_or(parser, @$, $1, true, $3); }
	| expr AND expr			{ $$ = syntax_chain(parser, SYNTAX_AND, @$, $1, $3); }
	| NOT expr %prec PREFIX_NOT	{ $$ = NODE(NOT, @$, $2, NULL); }
	| operand
	;

operand
	: operand '=' operand		{ $$ = NODE(EQUAL, @$, $1, $3); }
	| operand "!=" operand		{ $$ = NODE(NOT_EQUAL, @$, $1, $3); }
	| operand IS not NULL_TEST	{ $$ = NEGATED($3, NODE(IS_NULL, @$, $1, NULL)); }
	| operand ISNULL		{ $$ = NODE(IS_NULL, @$, $1, NULL); }
	| operand NOTNULL		{ $$ = NEGATED(true, NODE(IS_NULL, @$, $1, NULL)); }
	| operand NOT NULL		{ $$ = NEGATED(true, NODE(IS_NULL, @$, $1, NULL)); }
	| operand IS not operand %prec IS	{ $$ = NEGATED($3, NODE(IS, @$, $1, $4)); }
	| operand IS not DISTINCT FROM operand %prec IS { $$ = NEGATED(!$3, NODE(IS, @$, $1, $6)); }
	| operand in '(' maybe_exprs ')' { $$ = NEGATED($2, syntax_in(parser, @$, $1, $4)); }
	| operand in '(' select ')' {
		$$ = NEGATED($2, syntax_subquery(parser, SYNTAX_IN_SELECT, @$, $1, $4));
	}
	| operand in named_table {
		struct syntax_select *all = syntax_select_all(parser, $3);

		$$ = NEGATED($2, syntax_subquery(parser, SYNTAX_IN_SELECT, @$, $1, all));
	}
	| operand between operand AND operand %prec BETWEEN {
		$$ = NEGATED($2, syntax_add(parser, NODE(BETWEEN, @$, $1, $3), $5));
	}
	| operand match operand %prec LIKE {
		$$ = NEGATED($2.negated, syntax_new(parser, $2.kind, @$, $1, $3));
	}
	| operand match operand ESCAPE operand %prec LIKE {
		if ($2.kind != SYNTAX_LIKE && $2.kind != SYNTAX_ILIKE)
			diag_query(parser->diag, @4, "only LIKE and ILIKE take ESCAPE");
		$$ = NEGATED($2.negated, syntax_add(parser, syntax_new(parser, $2.kind, @$, $1, $3), $5));
	}
	| operand '<' operand		{ $$ = NODE(LESS, @$, $1, $3); }
	| operand "<=" operand		{ $$ = NODE(LESS_EQUAL, @$, $1, $3); }
	| operand '>' operand		{ $$ = NODE(GREATER, @$, $1, $3); }
	| operand ">=" operand		{ $$ = NODE(GREATER_EQUAL, @$, $1, $3); }
	| operand '&' operand		{ $$ = NODE(BIT_AND, @$, $1, $3); }
	| operand '|' operand		{ $$ = NODE(BIT_OR, @$, $1, $3); }
	| operand "<<" operand		{ $$ = NODE(SHIFT_LEFT, @$, $1, $3); }
	| operand ">>" operand		{ $$ = NODE(SHIFT_RIGHT, @$, $1, $3); }
	| operand '+' operand		{ $$ = NODE(ADD, @$, $1, $3); }
	| operand '-' operand		{ $$ = NODE(SUBTRACT, @$, $1, $3); }
	| operand '*' operand		{ $$ = NODE(MULTIPLY, @$, $1, $3); }
	| operand '/' operand		{ $$ = NODE(DIVIDE, @$, $1, $3); }
	| operand '%' operand		{ $$ = NODE(REMAINDER, @$, $1, $3); }
	| '-' operand %prec SIGN	{ $$ = NODE(NEGATE, @$, $2, NULL); }
	| '+' operand %prec SIGN	{ $$ = $2; }
	| primary
	;

not	: %empty { $$ = false; } | NOT { $$ = true; } ;
in	: IN { $$ = false; } | NOT IN { $$ = true; } ;
between	: BETWEEN { $$ = false; } | NOT BETWEEN { $$ = true; } ;

match
	: match_kind		{ $$.kind = $1; $$.negated = false; }
	| NOT match_kind	{ $$.kind = $2; $$.negated = true; }
	;

match_kind
	: LIKE		{ $$ = SYNTAX_LIKE; }
	| ILIKE		{ $$ = SYNTAX_ILIKE; }
	| GLOB		{ $$ = SYNTAX_GLOB; }
	| "~"		{ $$ = SYNTAX_GLOB; }
	| REGEXP	{ $$ = SYNTAX_REGEXP; }
	;

primary
	: NUMBER
	| string
	| NULL				{ $$ = syntax_literal(parser, @$, VALUE_NULL); }
	| column
	| enclosed
	| primary "::" short_type	{ $$ = syntax_add(parser, $3, $1); $$->span = @$; }
	| EXISTS '(' select ')'		{ $$ = syntax_subquery(parser, SYNTAX_EXISTS, @$, NULL, $3); }
	| CASE case_subject cases case_else END {
		$$ = syntax_add(parser, $3, $4);
		$$->span = @$;
		$$->subject = $2;
		syntax_contains(parser, $$, $2);
	}
	;

/* A dot after one of these cannot be part of a column's name. */
enclosed
	: call
	| '(' expr ')'			{ $$ = $2; $$->bracketed = true; }
	| '(' select ')'		{ $$ = syntax_subquery(parser, SYNTAX_SUBQUERY, @$, NULL, $2); }
	| primary "->" NAME		{ $$ = NODE(MEMBER, @$, $1, NULL); $$->name = $3; }
	| enclosed '.' NAME		{ $$ = NODE(FIELD, @$, $1, NULL); $$->name = $3; }
	| primary '[' expr ']'		{ $$ = NODE(ELEMENT, @$, $1, $3); }
	| CAST '(' expr AS type ')'	{ $$ = syntax_add(parser, $5, $3); $$->span = @$; }
	;

/* As in SQLite, the sizes in DECIMAL(10, 2) and VARCHAR(20) change nothing. */
short_type	: NAME type_sizes { $$ = NODE(CAST, @$, NULL, NULL); $$->name = $1; } ;
type_sizes	: %empty | '(' NUMBER ')' | '(' NUMBER ',' NUMBER ')' ;

type
	: type_words type_sizes	{ $$ = NODE(CAST, @$, NULL, NULL); $$->name = $1; }
	| type '*'		{ $$ = $1; $$->stars++; }
	;

type_words
	: name
	| name name		{ $$ = arena_printf(parser->arena, "%s %s", $1, $2); }
	| name name name	{ $$ = arena_printf(parser->arena, "%s %s %s", $1, $2, $3); }
	;

string
	: STRING {
		$$ = syntax_literal(parser, @$, (struct value){ .type = TYPE_TEXT, .text = text_of($1) });
	}
	;

column
	: name				{ $$ = syntax_name(parser, @$, NULL, NULL, $1); }
	| name '.' NAME			{ $$ = syntax_name(parser, @$, NULL, $1, $3); }
	| name '.' NAME '.' NAME	{ $$ = syntax_name(parser, @$, $1, $3, $5); }
	;

case_subject	: %empty { $$ = NULL; } | expr ;
case_else	: %empty { $$ = NULL; } | ELSE expr { $$ = $2; } ;

cases
	: WHEN expr THEN expr		{ $$ = NODE(CASE, @$, $2, $4); }
	| cases WHEN expr THEN expr	{ $$ = syntax_add(parser, syntax_add(parser, $1, $3), $5); }
	;

call
	: NAME '(' quantifier maybe_exprs ')' within filter window {
		$window->distinct = $quantifier == T_DISTINCT;
		$window->all = $quantifier == T_ALL;
		$window->within = $within;
		$window->filter = $filter;
		$$ = syntax_call(parser, @$, $1, $maybe_exprs, $window);
	}
	| NAME '(' '*' ')' filter window {
		$window->filter = $filter;
		$$ = syntax_call(parser, @$, $1,
				 syntax_list(parser, NONE, syntax_name(parser, @3, NULL, NULL, NULL)),
				 $window);
	}
	;

within		: %empty { $$ = NULL; } | WITHIN GROUP '(' ORDER BY sort_key ')' { $$ = $6; } ;
filter		: %empty { $$ = NULL; } | FILTER '(' WHERE expr ')' { $$ = $4; } ;
partition	: %empty { $$ = NONE; } | PARTITION BY exprs { $$ = $3; } ;

window
	: %empty	{ $$ = NEW(parser->arena, struct syntax_call); }
	| OVER '(' partition order frame ')' {
		$$ = NEW(parser->arena, struct syntax_call);
		*$$ = (struct syntax_call){
			.has_window = true, .partition = $3, .order = $4, .frame = $5,
		};
	}
	;

frame		: %empty { $$ = NO_SPAN; } | NAME frame_words { $$ = syntax_frame(parser, @$, $1); } ;
frame_words	: frame_word | frame_words frame_word ;
frame_word	: name | NUMBER | BETWEEN | AND ;

maybe_exprs	: %empty { $$ = NONE; } | exprs ;

exprs
	: expr			{ $$ = syntax_list(parser, NONE, $1); }
	| exprs ',' expr	{ $$ = syntax_list(parser, $1, $3); }
	;

/* Without AS, an alias cannot be a word that could also go on from that place. */
table_word
	: NAME | ASC | BY | CAST | CREATE | DESC | DESCRIBE | DROP | END | EXISTS | EXPLAIN | IF
	| MATERIALIZED | NULLS | PARTITION | SHOW | TABLES | VIEW | VIEWS
	;

item_word
	: table_word | INNER | LEFT | OUTER | UNLESS | USING
	;

name
	: item_word | ASOF | CAPTURE | CROSS | ESCAPE | EXCEPT | FILTER | FOREIGN | FULL | GLOB | GROUP
	| HAVING | ILIKE | INTERSECT | ISNULL | LIKE | LIMIT | NATURAL | NOTNULL | OFFSET | ORDER | OVER
	| REGEXP | RIGHT | UNION | WITHIN
	;

/* The sqlhist dialect. */

sqlhist
	: SELECT sqlhist_items FROM sqlhist_table sqlhist_join sqlhist_where sqlhist_end {
		struct statement *statement = syntax_statement(parser, STATEMENT_SELECT, NULL, NO_SPAN);
		struct syntax_select *select = NEW(parser->arena, struct syntax_select);

		*select = (struct syntax_select){
			.span = @$, .items = $2, .from = $4, .joins = $5, .where = $6,
		};
		statement->select = select;
		LIST_PUSH(parser->arena, *parser->statements, *statement);
	}
	;

sqlhist_end	: %empty | sqlhist_end ';' ;
sqlhist_label	: %empty { $$ = NULL; } | NAME | AS NAME { $$ = $2; } ;

sqlhist_items
	: sqlhist_item	{ $$ = (struct syntax_items){ 0 }; LIST_PUSH(parser->arena, $$, $1); }
	| sqlhist_items ',' sqlhist_item { $$ = $1; LIST_PUSH(parser->arena, $$, $3); }
	;

sqlhist_item
	: sqlhist_value sqlhist_label	{ $$ = (struct syntax_item){ $1, $2, @1 }; }
	;

sqlhist_value
	: sqlhist_field
	| sqlhist_sum
	| '(' sqlhist_value ')'		{ $$ = $2; }
	| CAST '(' sqlhist_field AS sqlhist_cast ')' {
		$$ = syntax_add_all(parser, NODE(CAST, @$, $3, NULL), $5->args);
		$$->name = $5->name;
	}
	;

sqlhist_sum
	: sqlhist_field sqlhist_sign sqlhist_field { $$ = syntax_new(parser, $2, @$, $1, $3); }
	;

sqlhist_sign	: '+' { $$ = SYNTAX_ADD; } | '-' { $$ = SYNTAX_SUBTRACT; } ;

sqlhist_cast
	: NAME			{ $$ = syntax_name(parser, @$, NULL, NULL, $1); }
	| NAME '=' NUMBER	{ $$ = syntax_add(parser, syntax_name(parser, @$, NULL, NULL, $1), $3); }
	| NAME '-' NAME {
		$$ = syntax_name(parser, @$, NULL, NULL, arena_printf(parser->arena, "%s-%s", $1, $3));
	}
	;

sqlhist_field
	: NAME				{ $$ = syntax_name(parser, @$, NULL, NULL, $1); }
	| NAME '.' NAME			{ $$ = syntax_name(parser, @$, NULL, $1, $3); }
	| NAME '.' NAME '.' NAME	{ $$ = syntax_name(parser, @$, $1, $3, $5); }
	| NAME '.' NAME '.' NAME '.' NAME {
		$$ = syntax_name(parser, @$, $1, $3, arena_printf(parser->arena, "%s.%s", $5, $7));
	}
	;

sqlhist_table
	: sqlhist_event sqlhist_label	{ $$ = $1; $$->alias = $2; }
	;

sqlhist_event
	: NAME			{ $$ = syntax_table(parser, @$, NULL, $1); }
	| NAME '.' NAME		{ $$ = syntax_table(parser, @$, $1, $3); }
	;

sqlhist_join
	: %empty	{ $$ = (struct syntax_joins){ 0 }; }
	| JOIN sqlhist_table ON sqlhist_keys {
		$$ = (struct syntax_joins){ 0 };
		LIST_PUSH(parser->arena, $$, (struct syntax_join){ .span = @$, .table = $2, .on = $4 });
	}
	;

sqlhist_keys
	: sqlhist_key			{ $$ = NODE(AND, @$, $1, NULL); }
	| sqlhist_keys ',' sqlhist_key	{ $$ = syntax_add(parser, $1, $3); $$->span = @$; }
	;

sqlhist_key
	: sqlhist_field '=' sqlhist_field { $$ = NODE(EQUAL, @$, $1, $3); }
	;

/* Outside brackets, the clause is first cut into pieces at each && or comma. */
sqlhist_where	: %empty { $$ = NULL; } | WHERE sqlhist_pieces { $$ = $2; } ;
sqlhist_and	: AND | ',' ;

sqlhist_pieces
	: sqlhist_piece			{ $$ = NODE(AND, @$, $1, NULL); }
	| sqlhist_pieces sqlhist_and sqlhist_piece { $$ = syntax_add(parser, $1, $3); $$->span = @$; }
	;

sqlhist_piece
	: sqlhist_test
	| sqlhist_piece OR sqlhist_test	{ $$ = syntax_chain(parser, SYNTAX_OR, @$, $1, $3); }
	;

sqlhist_group
	: sqlhist_terms
	| sqlhist_group OR sqlhist_terms { $$ = syntax_chain(parser, SYNTAX_OR, @$, $1, $3); }
	;

sqlhist_terms
	: sqlhist_test
	| sqlhist_terms sqlhist_and sqlhist_test { $$ = syntax_chain(parser, SYNTAX_AND, @$, $1, $3); }
	;

sqlhist_test
	: sqlhist_field sqlhist_relation sqlhist_literal { $$ = syntax_new(parser, $2, @$, $1, $3); }
	| NOT sqlhist_test		{ $$ = NODE(NOT, @$, $2, NULL); }
	| '(' sqlhist_group ')'		{ $$ = $2; $$->bracketed = true; }
	;

sqlhist_literal
	: NUMBER
	| string
	| '-' NUMBER	{ $$ = NODE(NEGATE, @$, $2, NULL); }
	;

sqlhist_relation
	: '='	{ $$ = SYNTAX_EQUAL; }
	| "!="	{ $$ = SYNTAX_NOT_EQUAL; }
	| '<'	{ $$ = SYNTAX_LESS; }
	| "<="	{ $$ = SYNTAX_LESS_EQUAL; }
	| '>'	{ $$ = SYNTAX_GREATER; }
	| ">="	{ $$ = SYNTAX_GREATER_EQUAL; }
	| '&'	{ $$ = SYNTAX_BIT_AND; }
	| "~"	{ $$ = SYNTAX_GLOB; }
	;

%%

static int yyreport_syntax_error(const yypcontext_t *context, struct parser *parser)
{
	yysymbol_kind_t kinds[YYNTOKENS];
	const char *names[YYNTOKENS];
	int count = yypcontext_expected_tokens(context, kinds, YYNTOKENS);

	for (int i = 0; i < count; i++)
		names[i] = yysymbol_name(kinds[i]);
	report_mistake(parser, names, count > 0 ? (size_t)count : 0);
	return 0;
}
