#include "jsl/template.h"

#include <string.h>

#include "common/error.h"
#include "jsl/faults.h"

enum { MOST_QUOTED = 60 };

static const char *const operators[] = {
    [JOB_PARAMETERS] = "jobParameters", [JOB_PROPERTIES] = "jobProperties", [SYSTEM_PROPERTIES] = "systemProperties",
    [PARTITION_PLAN] = "partitionPlan", [JOB_CONTEXT] = "jobContext",       [PLAIN_TEXT] = NULL};

Slice slice_of(const char *text)
{
    return (Slice){text, text + strlen(text)};
}

char *slice_copy(Slice slice)
{
    return g_strndup(slice.start, (size_t)(slice.end - slice.start));
}

static bool starts_with(const char *at, const char *end, const char *prefix)
{
    return (size_t)(end - at) >= strlen(prefix) && memcmp(at, prefix, strlen(prefix)) == 0;
}

static bool refuse_malformed(Slice rest, GError **error)
{
    const char *end = rest.start;
    for (int shown = 0; end < rest.end && *end != '\n' && shown < MOST_QUOTED && (!shown || end[-1] != '}'); shown++)
        end = g_utf8_next_char(end);
    return fail(error, "batch.config",
                "the expression \"%.*s\" is malformed\nhint: Write it like #{jobParameters['name']}, with single "
                "quotes and no spaces.",
                (int)(end - rest.start), rest.start);
}

static bool read_operator(Slice name, PieceKind *kind, GError **error)
{
    for (*kind = 0; operators[*kind]; (*kind)++)
        if (strlen(operators[*kind]) == (size_t)(name.end - name.start) &&
            starts_with(name.start, name.end, operators[*kind]))
            return true;
    g_autofree char *typed = slice_copy(name);
    g_autofree char *hint = jsl_hint_choices(typed, operators, "An expression can read");
    return fail(error, "batch.config", "an expression cannot read \"%s\"%s", typed, hint);
}

/* `rest` starts with "#{". The default is left alone. */
static bool read_expression(Slice rest, Piece *piece, GError **error)
{
    Slice source = {rest.start + strlen("#{"), rest.start + strlen("#{")};
    while (source.end < rest.end && g_ascii_isalnum(*source.end))
        source.end++;
    if (!starts_with(source.end, rest.end, "['"))
        return refuse_malformed(rest, error);
    const char *name = source.end + strlen("['");
    const char *name_end = memchr(name, '\'', (size_t)(rest.end - name));
    if (!name_end || !starts_with(name_end, rest.end, "']}"))
        return refuse_malformed(rest, error);
    *piece = (Piece){.text = {rest.start, name_end + strlen("']}")}, .name = {name, name_end}};
    return read_operator(source, &piece->kind, error);
}

static bool read_default(Piece *piece, const char *end, GError **error)
{
    int length = (int)(piece->text.end - piece->text.start);
    const char *start = piece->text.end + strlen("?:"), *at = start;
    while (at < end && *at != ';') {
        if (!starts_with(at, end, "#{")) {
            at++;
            continue;
        }
        Piece inner = {.text = {at, at}};
        if (!read_expression((Slice){at, end}, &inner, error))
            return false;
        at = inner.text.end;
        if (starts_with(at, end, "?:"))
            return fail(error, "batch.config",
                        "the default of %.*s has a default of its own\nhint: Put the inner one in a job property.",
                        length, piece->text.start);
    }
    if (at == end)
        return fail(error, "batch.config", "the default of %.*s does not end\nhint: End it with \";\".", length,
                    piece->text.start);
    piece->fallback = (Slice){start, at};
    return true;
}

bool template_next(Slice *rest, Piece *piece, GError **error)
{
    const char *expression = memmem(rest->start, (size_t)(rest->end - rest->start), "#{", strlen("#{"));
    if (!expression || expression > rest->start)
        *piece = (Piece){.kind = PLAIN_TEXT, .text = {rest->start, expression ? expression : rest->end}};
    else if (!read_expression(*rest, piece, error) ||
             (starts_with(piece->text.end, rest->end, "?:") && !read_default(piece, rest->end, error)))
        return false;
    rest->start = piece->fallback.start ? piece->fallback.end + strlen(";") : piece->text.end;
    return true;
}

bool template_has_expressions(const char *text)
{
    return text && strstr(text, "#{");
}
