#include "worker/artifacts/sql/script.h"

#include "common/error.h"

/* Where statements end */

/* Of a trigger or function. BEGIN may also be a column's name. */
static bool opens_body(const SqlSyntax *syntax, const char *at)
{
    static const char *const followers[] = {"ATOMIC", "DELETE", "INSERT", "REPLACE", "SELECT",
                                            "UPDATE", "VALUES", "WITH",   NULL};
    return sql_token_is(syntax, at, "BEGIN") && sql_starts_with(syntax, sql_next_token(syntax, at), followers);
}

/* The semicolon that ends the statement, or the end of the text. A body ends with an END after a semicolon. */
static const char *find_end(const SqlSyntax *syntax, const char *at)
{
    bool creates = sql_token_is(syntax, at, "CREATE"), in_body = false;
    for (int depth = 0; *at && (*at != ';' || depth > 0 || in_body); at = sql_next_token(syntax, at)) {
        depth += (*at == '(') - (*at == ')');
        if (in_body)
            in_body = *at != ';' || !sql_token_is(syntax, sql_next_token(syntax, at), "END");
        else
            in_body = creates && opens_body(syntax, at);
        if (*at == ';' && depth == 0 && !in_body)
            at = sql_next_token(syntax, at);
    }
    return at;
}

/* What they are */

typedef enum { ORDINARY, SETTING, BEGINNING, ENDING, BREAKING, UPKEEP } Kind;

static Kind kind_of(const SqlSyntax *syntax, const char *at)
{
    static const struct {
        const char *words[3];
        Kind kind;
    } kinds[] = {
        {{"ABORT"}, BREAKING},
        {{"BEGIN", "ISOLATION"}, BREAKING},
        {{"BEGIN", "TRANSACTION", "ISOLATION"}, BREAKING},
        {{"BEGIN"}, BEGINNING},
        {{"COMMIT", "PREPARED"}, BREAKING},
        {{"COMMIT"}, ENDING},
        {{"END"}, ENDING},
        {{"PRAGMA", "foreign_keys"}, SETTING},
        {{"PREPARE", "TRANSACTION"}, BREAKING},
        {{"ROLLBACK", "TO"}, ORDINARY},
        {{"ROLLBACK", "TRANSACTION", "TO"}, ORDINARY},
        {{"ROLLBACK"}, BREAKING},
        {{"START", "TRANSACTION", "ISOLATION"}, BREAKING},
        {{"START", "TRANSACTION"}, BEGINNING},
        {{"VACUUM"}, UPKEEP},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const char *const *word = kinds[i].words, *const *end = word + G_N_ELEMENTS(kinds[i].words);
        for (const char *token = at; word < end && *word && sql_token_is(syntax, token, *word); word++)
            token = sql_next_token(syntax, token);
        if (word == end || !*word)
            return kinds[i].kind;
    }
    return ORDINARY;
}

static void statement_free(void *pointer)
{
    SqlScriptStatement *statement = pointer;
    g_free(statement->text);
    g_array_unref(statement->arguments);
    g_free(statement);
}

/* How far the script has come. It only ever moves on. */
typedef enum { AT_TOP, IN_TRANSACTION, COMMITTED } Stage;

static bool advance(Stage *stage, Kind kind, unsigned line, GError **error)
{
    bool fits = kind == SETTING || kind == UPKEEP || (kind == BEGINNING && *stage == AT_TOP) ||
                ((kind == ORDINARY || kind == ENDING) && *stage != COMMITTED);
    if (kind != SETTING)
        *stage = kind == ENDING || kind == UPKEEP ? COMMITTED : IN_TRANSACTION;
    return fits ||
           fail(error, "batch.config",
                "line %u of the statement would be outside the one transaction that sqlBatchlet has\nhint: Only "
                "VACUUM may follow a COMMIT or a VACUUM, and there is no ROLLBACK or choice of isolation. Use a step "
                "for each transaction.",
                line);
}

GPtrArray *sql_script_parse(const SqlSyntax *syntax, const char *text, GError **error)
{
    g_autoptr(GPtrArray) statements = g_ptr_array_new_with_free_func(statement_free);
    Stage stage = AT_TOP;
    unsigned line = 1;
    for (const char *at = sql_skip_filler(syntax, text, ';'), *end = NULL; *at;
         at = sql_skip_filler(syntax, end, ';')) {
        for (; text < at; text++)
            line += *text == '\n';
        end = find_end(syntax, at);
        Kind kind = kind_of(syntax, at);
        if (!advance(&stage, kind, line, error))
            return NULL;
        if (kind == BEGINNING || kind == ENDING)
            continue;
        SqlScriptStatement statement = {.phase = stage == AT_TOP      ? SQL_BEFORE
                                                 : stage == COMMITTED ? SQL_AFTER
                                                                      : SQL_WITHIN,
                                        .line = line,
                                        .text = g_strndup(at, (size_t)(end - at)),
                                        .arguments = g_array_new(false, false, sizeof(BatchValue))};
        g_ptr_array_add(statements, g_memdup2(&statement, sizeof statement));
    }
    return g_steal_pointer(&statements);
}
