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
%token OWN_DIALECT SQLHIST_DIALECT
%token <text> NAME "a name" STRING "a string"
%token <node> NUMBER "a number"
%token NOT_EQUAL "!=" LESS_EQUAL "<=" GREATER_EQUAL ">=" SHIFT_LEFT "<<" SHIFT_RIGHT ">>"
%token ARROW "->" GLOB_SIGN "~"

/* Only these are reserved. */
%token AND AS BETWEEN CASE DISTINCT ELSE FROM IN IS JOIN NOT NULL ON OR SELECT THEN WHEN WHERE

%token <text> ASC BY CAPTURE CAST CREATE DESC DESCRIBE DROP END EXISTS EXPLAIN FILTER FOREIGN GLOB
%token <text> GROUP HAVING IF INNER LEFT LIKE LIMIT MATERIALIZED ORDER OUTER OVER PARTITION SHOW
%token <text> FUNCTIONS TABLES UNLESS USING VIEW VIEWS WITH WITHIN

%type <flag> distinct materialized join_kind not
%type <text> name item_word table_word item_alias table_alias table_name
%type <text> sqlhist_label
%type <kind> sqlhist_relation sqlhist_sign
%type <node> expr operand primary column call cases case_subject case_else string star
%type <node> where having limit sort_key filter within window_order
%type <node> sqlhist_value sqlhist_sum sqlhist_field sqlhist_cast sqlhist_keys sqlhist_key
%type <node> sqlhist_where sqlhist_pieces sqlhist_piece sqlhist_group sqlhist_terms sqlhist_test
%type <node> sqlhist_literal
%type <nodes> exprs maybe_exprs names strings group order sort_keys partition
%type <call> window
%type <item> item sqlhist_item
%type <items> items sqlhist_items
%type <table> table source sqlhist_table sqlhist_event
%type <join> join join_condition
%type <joins> joins sqlhist_join
%type <withs> withs
%type <capture> capture
%type <select> select
%type <statement> statement explainable

/* SQLite's order. NOT stands here for NOT IN, NOT LIKE and the like. */
%left OR
%left AND
%precedence PREFIX_NOT
%left '=' "!=" IS IN BETWEEN LIKE GLOB "~" NOT
%left '<' "<=" '>' ">="
%left '&' '|' "<<" ">>"
%left '+' '-'
%left '*' '/' '%'
%precedence SIGN

%%

text
	: OWN_DIALECT script
	| SQLHIST_DIALECT sqlhist
	;

script
	: maybe_statement
	| script ';' maybe_statement
	;

maybe_statement
	: %empty
	| statement {
		$1->span = @1;
		$1->source = parser->lexer.text;
		LIST_PUSH(parser->arena, *parser->statements, *$1);
	}
	;

statement
	: explainable
	| EXPLAIN explainable	{ $$ = $2; $$->explain = true; }
	| SHOW TABLES		{ $$ = syntax_statement(parser, STATEMENT_SHOW_TABLES, NULL, @$); }
	| SHOW TABLES LIKE STRING { $$ = syntax_statement(parser, STATEMENT_SHOW_TABLES, $4, @4); }
	| SHOW VIEWS		{ $$ = syntax_statement(parser, STATEMENT_SHOW_VIEWS, NULL, @$); }
	| SHOW FUNCTIONS	{ $$ = syntax_statement(parser, STATEMENT_SHOW_FUNCTIONS, NULL, @$); }
	| SHOW FUNCTIONS LIKE STRING {
		$$ = syntax_statement(parser, STATEMENT_SHOW_FUNCTIONS, $4, @4);
	}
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
	| CREATE materialized VIEW name AS select {
		$$ = syntax_statement(parser, STATEMENT_CREATE_VIEW, $4, @4);
		$$->materialized = $2;
		$$->select = $6;
	}
	;

materialized	: %empty { $$ = false; } | MATERIALIZED { $$ = true; } ;

select
	: SELECT distinct items FROM table joins where group having order limit capture {
		$$ = NEW(parser->arena, struct syntax_select);
		*$$ = (struct syntax_select){
			.span = @$, .distinct = $distinct, .items = $items, .from = $table,
			.joins = $joins, .where = $where, .group = $group, .having = $having,
			.order = $order, .limit = $limit, .capture = $capture,
		};
	}
	| WITH withs select {
		$$ = $3;
		if ($$->with.count)
			diag_query(parser->diag, @3, "one WITH lists all the names, between commas");
		$$->span = @$;
		$$->with = $2;
	}
	;

withs
	: name AS '(' select ')' {
		$$ = (struct syntax_withs){ 0 };
		LIST_PUSH(parser->arena, $$, (struct syntax_with){ $1, @1, $4 });
	}
	| withs ',' name AS '(' select ')' {
		$$ = $1;
		LIST_PUSH(parser->arena, $$, (struct syntax_with){ $3, @3, $6 });
	}
	;

distinct	: %empty { $$ = false; } | DISTINCT { $$ = true; } ;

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
	: source table_alias	{ $$ = $1; $$->alias = $2; }
	;

table_alias
	: %empty		{ $$ = NULL; }
	| table_word
	| AS name		{ $$ = $2; }
	;

source
	: table_name			{ $$ = syntax_table(parser, @$, NULL, $1); }
	| table_name '.' table_name	{ $$ = syntax_table(parser, @$, $1, $3); }
	| table_name ':' table_name	{ $$ = syntax_table(parser, @$, $1, $3); }
	| NAME '(' maybe_exprs ')' {
		$$ = syntax_table(parser, @$, NULL, $1);
		$$->is_function = true;
		$$->args = $3;
	}
	| '(' select ')'		{ $$ = syntax_table(parser, @$, NULL, NULL); $$->select = $2; }
	;

table_name	: name | STRING ;

joins
	: %empty	{ $$ = (struct syntax_joins){ 0 }; }
	| joins join	{ $$ = $1; LIST_PUSH(parser->arena, $$, *$2); }
	;

join
	: join_kind table join_condition {
		$$ = $3;
		$$->span = @$;
		$$->left = $1;
		$$->table = $2;
	}
	| join UNLESS table ON expr {
		$$ = $1;
		if ($$->unless)
			diag_query(parser->diag, @2, "a join takes only one UNLESS");
		$$->unless = $3;
		$$->unless_on = $5;
	}
	;

join_kind
	: JOIN			{ $$ = false; }
	| INNER JOIN		{ $$ = false; }
	| LEFT JOIN		{ $$ = true; }
	| LEFT OUTER JOIN	{ $$ = true; }
	;

join_condition
	: ON expr		{ $$ = NEW(parser->arena, struct syntax_join); $$->on = $2; }
	| USING '(' names ')'	{ $$ = NEW(parser->arena, struct syntax_join); $$->using = $3; }
	;

names
	: name			{ $$ = syntax_list(parser, NONE, syntax_name(parser, @1, NULL, NULL, $1)); }
	| names ',' name	{ $$ = syntax_list(parser, $1, syntax_name(parser, @3, NULL, NULL, $3)); }
	;

where	: %empty { $$ = NULL; } | WHERE expr { $$ = $2; } ;
group	: %empty { $$ = NONE; } | GROUP BY exprs { $$ = $3; } ;
having	: %empty { $$ = NULL; } | HAVING expr { $$ = $2; } ;
order	: %empty { $$ = NONE; } | ORDER BY sort_keys { $$ = $3; } ;
limit	: %empty { $$ = NULL; } | LIMIT expr { $$ = $2; } ;

sort_keys
	: sort_key			{ $$ = syntax_list(parser, NONE, $1); }
	| sort_keys ',' sort_key	{ $$ = syntax_list(parser, $1, $3); }
	;

sort_key
	: expr
	| expr ASC
	| expr DESC	{ $$ = $1; $$->descending = true; }
	;

capture
	: %empty			{ $$ = NULL; }
	| CAPTURE strings ON primary	{ $$ = syntax_capture(parser, @$, $2, $4); }
	;

strings
	: string		{ $$ = syntax_list(parser, NONE, $1); }
	| strings ',' string	{ $$ = syntax_list(parser, $1, $3); }
	;

expr
	: expr OR expr			{ $$ = syntax_chain(parser, SYNTAX_OR, @$, $1, $3); }
	| expr AND expr			{ $$ = syntax_chain(parser, SYNTAX_AND, @$, $1, $3); }
	| NOT expr %prec PREFIX_NOT	{ $$ = NODE(NOT, @$, $2, NULL); }
	| operand
	;

operand
	: operand '=' operand		{ $$ = NODE(EQUAL, @$, $1, $3); }
	| operand "!=" operand		{ $$ = NODE(NOT_EQUAL, @$, $1, $3); }
	| operand IS not NULL		{ $$ = syntax_negated_if(parser, $3, NODE(IS_NULL, @$, $1, NULL)); }
	| operand IN '(' maybe_exprs ')' { $$ = syntax_add_all(parser, NODE(IN, @$, $1, NULL), $4); }
	| operand NOT IN '(' maybe_exprs ')' {
		$$ = NODE(NOT, @$, syntax_add_all(parser, NODE(IN, @$, $1, NULL), $5), NULL);
	}
	| operand BETWEEN operand AND operand %prec BETWEEN {
		$$ = syntax_add(parser, NODE(BETWEEN, @$, $1, $3), $5);
	}
	| operand NOT BETWEEN operand AND operand %prec BETWEEN {
		$$ = NODE(NOT, @$, syntax_add(parser, NODE(BETWEEN, @$, $1, $4), $6), NULL);
	}
	| operand LIKE operand		{ $$ = NODE(LIKE, @$, $1, $3); }
	| operand NOT LIKE operand	{ $$ = NODE(NOT, @$, NODE(LIKE, @$, $1, $4), NULL); }
	| operand GLOB operand		{ $$ = NODE(GLOB, @$, $1, $3); }
	| operand "~" operand		{ $$ = NODE(GLOB, @$, $1, $3); }
	| operand NOT GLOB operand	{ $$ = NODE(NOT, @$, NODE(GLOB, @$, $1, $4), NULL); }
	| operand NOT "~" operand	{ $$ = NODE(NOT, @$, NODE(GLOB, @$, $1, $4), NULL); }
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

primary
	: NUMBER
	| string
	| NULL				{ $$ = syntax_literal(parser, @$, VALUE_NULL); }
	| column
	| call
	| '(' expr ')'			{ $$ = $2; }
	| primary "->" NAME		{ $$ = NODE(MEMBER, @$, $1, NULL); $$->name = $3; }
	| primary '[' expr ']'		{ $$ = NODE(ELEMENT, @$, $1, $3); }
	| CAST '(' expr AS NAME ')'	{ $$ = NODE(CAST, @$, $3, NULL); $$->name = $5; }
	| CASE case_subject cases case_else END {
		$$ = syntax_add(parser, $3, $4);
		$$->span = @$;
		$$->subject = $2;
		syntax_contains(parser, $$, $2);
	}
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
	: NAME '(' distinct maybe_exprs ')' within filter window {
		$window->distinct = $distinct;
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
window_order	: %empty { $$ = NULL; } | ORDER BY sort_key { $$ = $3; } ;

window
	: %empty	{ $$ = NEW(parser->arena, struct syntax_call); }
	| OVER '(' partition window_order ')' {
		$$ = NEW(parser->arena, struct syntax_call);
		*$$ = (struct syntax_call){ .has_window = true, .partition = $3, .window_order = $4 };
	}
	;

maybe_exprs	: %empty { $$ = NONE; } | exprs ;

exprs
	: expr			{ $$ = syntax_list(parser, NONE, $1); }
	| exprs ',' expr	{ $$ = syntax_list(parser, $1, $3); }
	;

/* Without AS, an alias cannot be a word that could also go on from that place. */
table_word
	: NAME | ASC | BY | CAST | CREATE | DESC | DESCRIBE | DROP | END | EXISTS | EXPLAIN | IF
	| FUNCTIONS | MATERIALIZED | PARTITION | SHOW | TABLES | VIEW | VIEWS | WITH
	;

item_word
	: table_word | CAPTURE | GROUP | HAVING | INNER | LEFT | LIMIT | ORDER | OUTER | UNLESS | USING
	;

name
	: item_word | FILTER | FOREIGN | GLOB | LIKE | OVER | WITHIN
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
