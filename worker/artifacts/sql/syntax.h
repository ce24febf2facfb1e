/* syntax.h: SQL as text: names, placeholders and the statements that we compose. No I/O. */
#pragma once
#include <glib.h>

#include "common/value_type.h"

typedef struct {
    bool numbered_parameters; /* $1, $2 in place of ?, ? */
    bool bracket_quotes;      /* [name] and `name` */
    bool extended_quotes;     /* $tag$text$tag$, E'text', and comments that nest */
    bool names_ignore_case;
    bool has_unlikely;   /* a function that marks a condition as seldom true */
    bool typed_literals; /* '5' is text wherever it stands, and never a number */
    size_t longest_name; /* in bytes; 0 if there is no limit */
} SqlSyntax;

bool sql_is_word_byte(char byte);

/* The end of the word, quoted text, comment or sign that starts at `at`; that of the text, if it is never closed. */
const char *sql_skip_token(const SqlSyntax *syntax, const char *at);

/* Passes over spaces, comments and the character `also`. */
const char *sql_skip_filler(const SqlSyntax *syntax, const char *at, char also);

/* The start of the token after the one at `at`, past spaces and comments. */
const char *sql_next_token(const SqlSyntax *syntax, const char *at);

/* Whether the token at `at` is that word, in any letter case. */
bool sql_token_is(const SqlSyntax *syntax, const char *at, const char *word);

/* A table's name. */
typedef struct {
    char *schema; /* or NULL */
    char *table;
    char *quoted; /* both, for use in SQL */
} SqlName;

void sql_name_init(SqlName *name, const char *schema, const char *table);

/* Reads NAME or SCHEMA.NAME. A part that holds a dot is written in double quotes. Fails with batch.config. */
bool sql_name_parse(SqlName *name, const char *text, GError **error);
void sql_name_clear(SqlName *name);

bool sql_names_equal(const SqlSyntax *syntax, const char *left, const char *right);

/* Refuses a name that the database would cut short. */
bool sql_name_check(const SqlSyntax *syntax, const char *name, GError **error);

void sql_append_name(GString *sql, const char *name);

/* The names end with NULL. */
void sql_append_names(GString *sql, const char *const *names);

/* The database's own placeholder. They are numbered from 1, in the order in which they stand. */
void sql_append_parameter(GString *sql, const SqlSyntax *syntax, size_t number);

/* These give the text with the database's own placeholders. The first replaces each :name or :"name", and adds the
 * name to `names`. The second replaces each ?, and makes ?? a plain question mark. */
char *sql_replace_names(const SqlSyntax *syntax, const char *text, GPtrArray *names);
char *sql_replace_marks(const SqlSyntax *syntax, const char *text);

/* Whether the first word is one of these, which end with NULL. */
bool sql_starts_with(const SqlSyntax *syntax, const char *text, const char *const *words);

/* Whether it holds only spaces, comments and semicolons. */
bool sql_is_blank(const SqlSyntax *syntax, const char *text);

/* Whether it begins as a query does. */
bool sql_is_query(const SqlSyntax *syntax, const char *text);

/* The last name in the first term of the query's own ORDER BY: "id" for ORDER BY c.id DESC. NULL if it has none. */
char *sql_first_ordering(const SqlSyntax *syntax, const char *text);

/* A copy without the spaces, comments and semicolons at its end. */
char *sql_without_ending(const SqlSyntax *syntax, const char *text);

/* Each list ends with NULL. With no columns, there is one row, of defaults. */
typedef struct {
    const char *table; /* quoted */
    const char *const *columns;
    const char *const *key; /* empty for a plain insert */
    const char *const *updated;
} SqlInsertText;

char *sql_insert_text(const SqlSyntax *syntax, const SqlInsertText *insert, size_t rows);
