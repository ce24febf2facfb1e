/* Follows just enough of sh's grammar to know how each value is quoted. A value never enters the script's text, so a
 * mistake here could split it into words, but not run it. */
#include "worker/artifacts/command/shell.h"

#include <string.h>

#include "common/collections.h"
#include "common/error.h"
#include "common/limits.h"
#include "worker/artifacts/command/shell_words.h"

/* Stands for a value while the text is scanned. XML cannot hold this character. */
#define MARK '\1'
#define VARIABLE "batch_value_%u"
#define DOCUMENT_END "@END_OF_TEXT@"
#define WORD_ENDS " \t\n;&|<>()"

#define AS_CODE                                                                                                  \
    "where a shell would run it as code\nhint: Put it in a variable first, as in: export v=#{...}; sh -c 'echo " \
    "\"$v\"'"

typedef enum { BARE, DOUBLE_QUOTED, SINGLE_QUOTED, ARITHMETIC } Quoting;

typedef struct {
    const char *at;
    GString *out, *assignments;
    GPtrArray *values;
    unsigned placed; /* how many of them */
    int depth;
    const char *forbidden; /* why no value may stand here, or NULL */
    const char *lost;      /* why none may stand from here on, or NULL */
    GError *error;
} Scan;

/* A here-document whose text begins on the next line. */
typedef struct {
    char *delimiter;
    bool quoted, strips_tabs, is_code;
} Document;

static void scan_commands(Scan *scan, bool nested);
static void scan_piece(Scan *scan, Quoting quoting);

static void copy(Scan *scan, size_t size)
{
    size = strnlen(scan->at, size);
    g_string_append_len(scan->out, scan->at, (gssize)size);
    scan->at += size;
}

static bool copy_if(Scan *scan, const char *text)
{
    bool found = g_str_has_prefix(scan->at, text);
    if (found)
        copy(scan, strlen(text));
    return found;
}

static void refuse(Scan *scan, const char *reason)
{
    if (!scan->error)
        fail(&scan->error, "batch.config", "substituted value number %u of the command stands %s", scan->placed + 1,
             reason);
}

static void descend(Scan *scan, void (*scan_inner)(Scan *, Quoting), Quoting quoting)
{
    if (++scan->depth <= MAX_JOB_DEPTH) {
        scan_inner(scan, quoting);
    } else {
        if (!scan->error)
            fail(&scan->error, "batch.config", "the command is nested more than %d deep", MAX_JOB_DEPTH);
        scan->at += strlen(scan->at);
    }
    scan->depth--;
}

/* Values */

/* Written anew, because sh takes a leading zero for octal, and a name for a variable's. */
static char *as_number(Scan *scan, const char *value)
{
    gint64 number = 0;
    if (!g_ascii_string_to_signed(value, 10, -INT64_MAX, INT64_MAX, &number, NULL))
        refuse(scan, "in arithmetic, but is not a whole number");
    return g_strdup_printf("%" G_GINT64_FORMAT, number);
}

static void place_value(Scan *scan, Quoting quoting)
{
    static const char *const around[][2] = {
        [BARE] = {"\"", "\""}, [DOUBLE_QUOTED] = {"", ""}, [SINGLE_QUOTED] = {"'\"", "\"'"}, [ARITHMETIC] = {"(", ")"}};
    if (scan->lost || scan->forbidden)
        refuse(scan, scan->lost ? scan->lost : scan->forbidden);
    const char *value = scan->values->pdata[scan->placed];
    g_autofree char *number = quoting == ARITHMETIC ? as_number(scan, value) : NULL;
    g_autofree char *quoted = g_shell_quote(number ? number : value);
    scan->placed++;
    scan->at++;
    g_string_append_printf(scan->assignments, VARIABLE "=%s\n", scan->placed, quoted);
    g_string_append_printf(scan->out, "%s${" VARIABLE "}%s", around[quoting][0], scan->placed, around[quoting][1]);
}

/* For text that goes out without its values. */
static void pass_over(Scan *scan, size_t size)
{
    for (const char *end = scan->at + size; scan->at < end; scan->at++)
        scan->placed += *scan->at == MARK;
}

/* As in "rm -r #{...}/cache", which would otherwise turn to the root. */
static void refuse_empty_folder(Scan *scan)
{
    const char *first = scan->at + strspn(scan->at, "\"'");
    if (*first == MARK && !*(char *)scan->values->pdata[scan->placed] && first[1 + strspn(first + 1, "\"'")] == '/')
        refuse(scan, "at the start of a path, but is empty\nhint: Give it a value, or a default as in #{...}?:.;");
}

/* Quotes and expansions */

static void scan_single_quotes(Scan *scan)
{
    copy(scan, 1);
    while (*scan->at && !copy_if(scan, "'")) {
        if (*scan->at == MARK)
            place_value(scan, SINGLE_QUOTED);
        else
            copy(scan, 1);
    }
}

static void scan_double_quotes(Scan *scan)
{
    copy(scan, 1);
    while (*scan->at && !copy_if(scan, "\""))
        scan_piece(scan, DOUBLE_QUOTED);
}

static void scan_arithmetic(Scan *scan)
{
    for (int open = 2; *scan->at && open;) {
        open += (*scan->at == '(') - (*scan->at == ')');
        scan_piece(scan, ARITHMETIC);
    }
}

/* After "${". Quotes count anew in the word of ${name:-word}, and keep a value from being a pattern in ${name#word}. */
static void scan_parameter(Scan *scan, Quoting outer)
{
    copy(scan, *scan->at != MARK && *scan->at != '}');
    while (g_ascii_isalnum(*scan->at) || *scan->at == '_')
        copy(scan, 1);
    const char *sign = scan->at + (*scan->at == ':'), *forbidden = scan->forbidden;
    if (!*sign || !strchr("-=?+#%", *sign))
        scan->forbidden = "in the name of a ${...}";
    while (*scan->at && !copy_if(scan, "}")) {
        if (*scan->at == '\'' && outer != BARE)
            scan->lost = "after a single quote in a quoted ${...}, which shells read in different ways";
        scan_piece(scan, outer == ARITHMETIC ? ARITHMETIC : BARE);
    }
    scan->forbidden = forbidden;
}

/* Gives the text as the commands within see it, and passes the closing backtick. */
static char *take_backticks(Scan *scan, Quoting outer)
{
    GString *text = g_string_new(NULL);
    for (scan->at++; *scan->at && *scan->at != '`'; scan->at++) {
        if (*scan->at == '\\' && scan->at[1] && strchr(outer == BARE ? "$`\\" : "$`\\\"", scan->at[1]))
            scan->at++;
        g_string_append_c(text, *scan->at);
    }
    if (*scan->at)
        scan->at++;
    else if (!scan->error)
        fail(&scan->error, "batch.config", "the command has a backtick that is not closed");
    return g_string_free(text, false);
}

static void scan_backticks(Scan *scan, Quoting outer)
{
    g_autofree char *text = take_backticks(scan, outer);
    const char *after = scan->at;
    GString *out = scan->out;
    g_autoptr(GString) inner = g_string_new(NULL);
    scan->at = text;
    scan->out = inner;
    scan_commands(scan, false);
    scan->at = after;
    scan->out = out;
    g_string_replace(inner, "\\", "\\\\", 0);
    g_string_replace(inner, "`", "\\`", 0);
    g_string_append_printf(out, "`%s`", inner->str);
}

static void scan_dollar(Scan *scan, Quoting quoting)
{
    if (copy_if(scan, "$((")) {
        scan_arithmetic(scan);
    } else if (copy_if(scan, "$(")) {
        scan_commands(scan, true);
    } else if (copy_if(scan, "${")) {
        scan_parameter(scan, quoting);
    } else if (!copy_if(scan, "$$")) {
        if (scan->at[1] == MARK)
            g_string_append_c(scan->out, '\\');
        if (scan->at[1] == '\'' && quoting == BARE)
            scan->lost = "in or after $'...', which shells read in different ways\nhint: Use printf.";
        copy(scan, 1);
    }
}

/* Before a value it does what it does before a letter: it stays in quotes, and goes outside them. */
static void scan_backslash(Scan *scan, Quoting quoting)
{
    if (scan->at[1] != MARK) {
        copy(scan, 2);
        return;
    }
    g_string_append(scan->out, quoting == BARE ? "" : "\\\\");
    scan->at++;
}

/* One character, or all that it opens. */
static void scan_piece(Scan *scan, Quoting quoting)
{
    if (*scan->at == MARK)
        place_value(scan, quoting);
    else if (*scan->at == '\\')
        scan_backslash(scan, quoting);
    else if (*scan->at == '$')
        descend(scan, scan_dollar, quoting);
    else if (*scan->at == '`')
        descend(scan, scan_backticks, quoting);
    else if (*scan->at == '\'' && quoting == BARE)
        scan_single_quotes(scan);
    else if (*scan->at == '"' && quoting == BARE)
        scan_double_quotes(scan);
    else
        copy(scan, 1);
}

/* Here-documents */

static void document_free(void *data)
{
    Document *document = data;
    g_free(document->delimiter);
    g_free(document);
}

static size_t delimiter_length(const char *start)
{
    const char *at = start;
    while (*at && !strchr(WORD_ENDS, *at)) {
        const char *closing = *at == '\'' || *at == '"' ? strchr(at + 1, *at) : NULL;
        at = closing ? closing + 1 : at + (*at == '\\' && at[1] ? 2 : 1);
    }
    return (size_t)(at - start);
}

/* After "<<". Nothing expands under a quoted delimiter, so it gives way to a plain one, and the text is escaped. */
static Document *scan_delimiter(Scan *scan)
{
    Document *document = g_new0(Document, 1);
    document->strips_tabs = copy_if(scan, "-");
    copy(scan, strspn(scan->at, " \t"));
    g_autofree char *word = g_strndup(scan->at, delimiter_length(scan->at));
    if (strchr(word, MARK))
        refuse(scan, "in the delimiter of a here-document");
    document->quoted = strpbrk(word, "'\"\\") != NULL;
    document->delimiter = g_shell_unquote(word, NULL);
    g_string_append(scan->out, document->quoted && document->delimiter ? DOCUMENT_END : word);
    pass_over(scan, strlen(word));
    return document;
}

static void scan_document_line(Scan *scan, const Document *document)
{
    while (*scan->at && !copy_if(scan, "\n")) {
        if (document->quoted && strchr("$`\\", *scan->at))
            g_string_append_c(scan->out, '\\');
        if (document->quoted && *scan->at != MARK)
            copy(scan, 1);
        else
            scan_piece(scan, DOUBLE_QUOTED);
    }
}

static void scan_document(Scan *scan, const Document *document)
{
    const char *forbidden = scan->forbidden;
    if (document->is_code)
        scan->forbidden = AS_CODE;
    for (bool ended = !document->delimiter; *scan->at && !ended;) {
        if (document->strips_tabs)
            copy(scan, strspn(scan->at, "\t"));
        size_t length = strcspn(scan->at, "\n");
        ended = length == strlen(document->delimiter) && g_str_has_prefix(scan->at, document->delimiter);
        if (ended) {
            g_string_append(scan->out, document->quoted ? DOCUMENT_END : document->delimiter);
            pass_over(scan, length);
        }
        scan_document_line(scan, document);
    }
    scan->forbidden = forbidden;
}

/* Commands */

static void scan_word(Scan *scan)
{
    refuse_empty_folder(scan);
    while (*scan->at && !strchr(WORD_ENDS, *scan->at))
        scan_piece(scan, BARE);
}

static void scan_argument(Scan *scan, ShellWords *words)
{
    const char *start = scan->at, *forbidden = scan->forbidden;
    if (shell_words_run_next(words))
        scan->forbidden = AS_CODE;
    scan_word(scan);
    scan->forbidden = forbidden;
    bool descriptor = g_ascii_isdigit(*start) && scan->at == start + 1 && *scan->at && strchr("<>", *scan->at);
    if (!descriptor)
        shell_words_add(words, start, (size_t)(scan->at - start));
}

static void scan_redirection(Scan *scan, const ShellWords *words, GPtrArray *documents)
{
    if (!g_str_has_prefix(scan->at, "<<<") && copy_if(scan, "<<")) {
        Document *document = scan_delimiter(scan);
        document->is_code = shell_words_run_input(words);
        g_ptr_array_add(documents, document);
        return;
    }
    copy(scan, strspn(scan->at, "<>&|"));
    copy(scan, strspn(scan->at, " \t"));
    scan_word(scan);
}

static void scan_subshell(Scan *scan, Quoting quoting)
{
    scan_commands(scan, true);
}

static void scan_operator(Scan *scan, GPtrArray *documents)
{
    if (copy_if(scan, "(")) {
        descend(scan, scan_subshell, BARE);
    } else if (copy_if(scan, "\n")) {
        FOR_EACH (const Document, document, documents)
            scan_document(scan, document);
        g_ptr_array_set_size(documents, 0);
    } else {
        copy(scan, 1);
    }
}

/* If `nested`, as far as the closing parenthesis. */
static void scan_commands(Scan *scan, bool nested)
{
    ShellWords words = {0};
    g_autoptr(GPtrArray) documents = g_ptr_array_new_with_free_func(document_free);
    while (*scan->at && !(nested && !words.open_cases && copy_if(scan, ")"))) {
        if (copy_if(scan, " ") || copy_if(scan, "\t") || copy_if(scan, "\\\n"))
            continue;
        if (*scan->at == '#') {
            pass_over(scan, strcspn(scan->at, "\n"));
        } else if (strchr("<>", *scan->at)) {
            scan_redirection(scan, &words, documents);
        } else if (strchr(WORD_ENDS, *scan->at)) {
            scan_operator(scan, documents);
            shell_words_end_command(&words);
        } else {
            scan_argument(scan, &words);
        }
    }
}

bool shell_script_make(const BatchSpan *spans, size_t count, ShellScript *script, GError **error)
{
    g_autoptr(GString) marked = g_string_new(NULL);
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    for (const BatchSpan *span = spans; span < spans + count; span++) {
        if (span->kind == BATCH_SPAN_LITERAL) {
            g_string_append_len(marked, span->text.data, (gssize)span->text.size);
        } else {
            g_string_append_c(marked, MARK);
            g_ptr_array_add(values, g_strndup(span->text.data, span->text.size));
        }
    }
    Scan scan = {.at = marked->str, .out = g_string_new(NULL), .assignments = g_string_new(NULL), .values = values};
    if (values->len)
        scan_commands(&scan, false);
    else
        copy(&scan, marked->len);
    *script = (ShellScript){g_string_free(scan.out, false), g_string_free(scan.assignments, false)};
    if (scan.error)
        g_propagate_error(error, scan.error);
    return !scan.error;
}

void shell_script_clear(ShellScript *script)
{
    g_free(script->text);
    g_free(script->values);
}
