/* JSON to values. YAJL finds the tokens, and what it lets through wrongly is refused here. */
#include <float.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "common/decimal.h"
#include "common/error.h"
#include "common/json.h"
#include "common/key_schema.h"
#include "common/limits.h"
#include "common/text.h"
#include "common/text_cursor.h"
#include "common/value_parse.h"

enum { QUOTED_BYTES = 60 };

struct JsonParser {
    JsonOptions options;
    bool makes_records;
    yajl_handle yajl; /* reads one text after another, since making one costs as much as reading a record */

    /* The members of all open containers, and where those of each begin. */
    BatchValue *stack, *top, *stack_end;
    size_t starts[MAX_VALUE_DEPTH], depth;

    BatchBytes text;
    bool flushing, has_escapes;
    GError **error;
};

static const char parse_error[] = "batch.data.parse";

static bool fail_at(const JsonParser *parser, size_t offset, JsonFault code, const char *cause)
{
    const char *at = parser->text.data + MIN(offset, parser->text.size), *line_start = parser->text.data;
    size_t line = 1, character = 1;
    for (const char *end; line_start < at && (end = memchr(line_start, '\n', (size_t)(at - line_start))); line++)
        line_start = end + 1;
    for (const char *byte = line_start; byte < at; byte++)
        character += (*byte & 0xC0) != 0x80;
    g_autofree char *of_line = line > 1 ? g_strdup_printf(" of its line %zu", line) : g_strdup("");
    g_set_error(parser->error, g_quark_from_static_string(parse_error), code, "not valid JSON near character %zu%s: %s",
                character, of_line, cause);
    return false;
}

static inline BatchValue *push(JsonParser *parser)
{
    if (G_UNLIKELY(parser->top == parser->stack_end)) {
        size_t used = (size_t)(parser->top - parser->stack);
        parser->stack = g_renew(BatchValue, parser->stack, 2 * used);
        parser->top = parser->stack + used;
        parser->stack_end = parser->stack + 2 * used;
    }
    return parser->top++;
}

/* After each value. The outermost must end the text, or YAJL would go on to a second, and read 007 as three. */
static inline int accept_value(const JsonParser *parser)
{
    if (G_LIKELY(parser->depth > 0) || parser->flushing)
        return true;
    size_t consumed = yajl_get_bytes_consumed(parser->yajl);
    return consumed == parser->text.size ||
           fail_at(parser, consumed, JSON_BAD_SYNTAX, "more follows the end of the value");
}

static int on_null(void *self)
{
    *push(self) = (BatchValue){0};
    return accept_value(self);
}

static int on_boolean(void *self, int truth)
{
    *push(self) = batch_bool(truth);
    return accept_value(self);
}

/* YAJL gives text of its own where it undid escapes. */
static inline const char *keep(JsonParser *parser, const char *data, size_t size)
{
    if (G_LIKELY((uintptr_t)data - (uintptr_t)parser->text.data < parser->text.size))
        return data;
    parser->has_escapes = true;
    return memcpy(parser->options.alloc(parser->options.owner, size + 1), data, size);
}

static int on_string(void *self, const unsigned char *data, size_t size)
{
    const char *kept = keep(self, (const char *)data, size);
    *push(self) = batch_text(kept, size);
    return accept_value(self);
}

static size_t significant_digits(BatchBytes text)
{
    size_t count = 0, seen = 0;
    for (size_t i = 0; i < text.size && g_ascii_tolower(text.data[i]) != 'e'; i++) {
        bool counts = text.data[i] > '0' && text.data[i] <= '9';
        seen += counts || (seen > 0 && text.data[i] == '0');
        count = counts ? seen : count;
    }
    return count;
}

static bool read_long_number(BatchBytes text, BatchValue *value, GError **error)
{
    static const Notation notation = {.decimal_separator = '.'};
    if (number_parse(&notation, BATCH_DECIMAL, text, value) == PARSE_OK) {
        Digits digits = decimal_digits(value);
        if (value->scale == 0 && digits >= INT64_MIN && digits <= INT64_MAX)
            *value = batch_int((int64_t)digits);
        return true;
    }
    size_t significant = significant_digits(text);
    if (significant <= DBL_DECIMAL_DIG && number_parse(&notation, BATCH_FLOAT, text, value) == PARSE_OK &&
        (value->as.real != 0 || significant == 0))
        return true;
    return fail(error, "batch.data.value", "the number %.*s%s has more than 38 digits",
                (int)MIN(text.size, QUOTED_BYTES), text.data, text.size > QUOTED_BYTES ? "..." : "");
}

static int on_number(void *self, const char *data, size_t size)
{
    JsonParser *parser = self;
    BatchBytes text = {data, size};
    BatchValue *value = push(parser);
    if (parser->options.spells_numbers && parser->depth == 1)
        *value = batch_bytes(keep(parser, data, size), size);
    else if (!decimal_read_short(text, false, value) && !read_long_number(text, value, parser->error))
        return false;
    return accept_value(parser);
}

static int on_start(void *self)
{
    JsonParser *parser = self;
    if (parser->depth == MAX_VALUE_DEPTH)
        return fail(parser->error, parse_error, "the JSON is nested more than %d deep", MAX_VALUE_DEPTH);
    parser->starts[parser->depth++] = (size_t)(parser->top - parser->stack);
    return true;
}

/* Replaces the innermost container's members with the container. With a schema, its keys are left out. */
static inline int close_container(JsonParser *parser, BatchType type, const BatchSchema *schema)
{
    BatchValue *first = parser->stack + parser->starts[--parser->depth];
    size_t count = schema ? schema->count : (size_t)(parser->top - first);
    const JsonOptions *options = &parser->options;
    BatchValue container, *members;
    if (schema && parser->depth == 0 && options->make_record) {
        members = options->make_record(options->owner, schema, &container);
    } else {
        members = options->alloc(options->owner, count * sizeof *members);
        container = batch_value(type, 0, (uint32_t)count, (uintptr_t)members, (intptr_t)schema);
    }
    for (size_t i = 0; i < count; i++)
        members[i] = first[schema ? 2 * i + 1 : i];
    parser->top = first;
    *push(parser) = container;
    return accept_value(parser);
}

static int on_array_end(void *self)
{
    return close_container(self, BATCH_LIST, NULL);
}

static int on_object_end(void *self)
{
    JsonParser *parser = self;
    const BatchValue *pairs = parser->stack + parser->starts[parser->depth - 1];
    size_t count = (size_t)(parser->top - pairs) / 2;
    const BatchSchema *schema = parser->makes_records ? key_schema(pairs, count) : NULL;
    const BatchValue *key = schema ? NULL : key_repeated(pairs, count);
    if (G_LIKELY(!key))
        return close_container(parser, schema ? BATCH_RECORD : BATCH_MAP, schema);
    g_autoptr(GString) quoted = g_string_new(NULL);
    json_append(quoted, &(BatchValue){.type = BATCH_TEXT, .length = MIN(key->length, QUOTED_BYTES), .as = key->as},
                false);
    return fail(parser->error, parse_error, "an object has the key %s twice", quoted->str);
}

static void start_yajl(JsonParser *parser)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_start,
        .yajl_map_key = on_string,
        .yajl_end_map = on_object_end,
        .yajl_start_array = on_start,
        .yajl_end_array = on_array_end,
    };
    parser->yajl = yajl_alloc(&callbacks, NULL, parser);
    yajl_config(parser->yajl, yajl_allow_multiple_values, 1);
    /* Its own check passes overlong forms. */
    yajl_config(parser->yajl, yajl_dont_validate_strings, 1);
}

/* Python and JavaScript write these. */
static bool is_float_word(BatchBytes text, size_t offset)
{
    TextCursor cursor = {text.data + offset, text.data + text.size};
    cursor_take(&cursor, "-");
    return cursor_take(&cursor, "nan") || cursor_take(&cursor, "inf");
}

/* What people mistake for JSON, by the byte at which YAJL gave up. */
static const char *name_other_syntax(BatchBytes text, size_t offset)
{
    static const struct {
        const char *start, *cause;
    } others[] = {
        {"'", "JSON has no single quotes\nhint: In Python, print json.dumps(x), not x."},
        {"<", "this is HTML or XML"},
        {"None", "JSON spells it null"},
        {"True", "JSON spells it true"},
        {"False", "JSON spells it false"},
    };
    if (is_float_word(text, offset))
        return "JSON has no NaN or Infinity\nhint: Write null, or put the word in quotes.";
    for (size_t i = 0; offset < text.size && i < G_N_ELEMENTS(others); i++) {
        size_t size = strlen(others[i].start);
        if (size <= text.size - offset && memcmp(text.data + offset, others[i].start, size) == 0)
            return others[i].cause;
    }
    return NULL;
}

static bool fail_syntax(const JsonParser *parser)
{
    unsigned char *message = yajl_get_error(parser->yajl, false, NULL, 0);
    const char *after_kind = strstr((char *)message, "error: ");
    g_autofree char *cause = g_strdup(after_kind ? after_kind + strlen("error: ") : (char *)message);
    yajl_free_error(parser->yajl, message);
    size_t size = strlen(g_strchomp(cause));
    if (g_str_has_suffix(cause, "."))
        cause[size - 1] = '\0';
    if (parser->flushing)
        return fail_at(parser, parser->text.size, JSON_CUT, cause);
    size_t offset = MAX(yajl_get_bytes_consumed(parser->yajl), 1) - 1;
    const char *likely = name_other_syntax(parser->text, offset);
    return fail_at(parser, offset, JSON_BAD_SYNTAX, likely ? likely : cause);
}

static bool feed(JsonParser *parser, const char *data, size_t size)
{
    yajl_status status = yajl_parse(parser->yajl, (const unsigned char *)data, size);
    return status == yajl_status_ok || (status == yajl_status_error && fail_syntax(parser));
}

static bool is_complete(const JsonParser *parser)
{
    return parser->depth == 0 && parser->top > parser->stack;
}

/* Only what follows a number shows that it has ended. */
static bool flush(JsonParser *parser)
{
    parser->flushing = true;
    return feed(parser, " ", 1) &&
           (is_complete(parser) || fail_at(parser, parser->text.size, JSON_CUT, "it ends before the value does"));
}

/* Which half of a surrogate pair the escape at `at` is: 1 or 2, or 0. */
static int surrogate_half(const char *at, const char *end)
{
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u' || g_ascii_tolower(at[2]) != 'd')
        return 0;
    int digit = g_ascii_xdigit_value(at[3]);
    return (digit >= 0x8) + (digit >= 0xC);
}

/* YAJL turns half a pair into "?" or bad UTF-8, without a word. The syntax is known to be sound. */
static bool check_surrogates(const JsonParser *parser)
{
    const char *at = parser->text.data, *end = at + parser->text.size;
    while ((at = memchr(at, '\\', (size_t)(end - at)))) {
        int half = surrogate_half(at, end);
        if (half == 2 || (half == 1 && surrogate_half(at + 6, end) != 2))
            return fail_at(parser, (size_t)(at - parser->text.data), JSON_UNFIT,
                           "a \\u escape is half of a surrogate pair");
        at += half ? 12 : 2;
    }
    return true;
}

static bool check_utf8(const JsonParser *parser)
{
    const char *fault;
    return text_is_ascii(parser->text.data, parser->text.size) ||
           g_utf8_validate_len(parser->text.data, parser->text.size, &fault) ||
           fail_at(parser, (size_t)(fault - parser->text.data), JSON_UNFIT, "the text is not UTF-8");
}

bool json_parser_read(JsonParser *parser, BatchBytes text, BatchValue *value, GError **error)
{
    while (text.size > 0 && g_ascii_isspace(text.data[text.size - 1]))
        text.size--;
    parser->text = text;
    parser->error = error;
    if (text.size == 0)
        return fail_at(parser, 0, JSON_CUT, "the text is empty");
    parser->top = parser->stack;
    parser->depth = 0;
    parser->flushing = parser->has_escapes = false;
    if (!parser->options.known_utf8 && !check_utf8(parser))
        return false;
    if (!feed(parser, text.data, text.size) || (!is_complete(parser) && !flush(parser))) {
        yajl_free(parser->yajl);
        start_yajl(parser);
        return false;
    }
    *value = *parser->stack;
    return !parser->has_escapes || check_surrogates(parser);
}

JsonParser *json_parser_new(const JsonOptions *options)
{
    enum { FIRST_ROOM = 64 };
    JsonParser *parser = g_new0(JsonParser, 1);
    parser->options = *options;
    parser->makes_records = true;
    parser->stack = g_new(BatchValue, FIRST_ROOM);
    parser->stack_end = parser->stack + FIRST_ROOM;
    start_yajl(parser);
    return parser;
}

void json_parser_free(JsonParser *parser)
{
    yajl_free(parser->yajl);
    g_free(parser->stack);
    g_free(parser);
}

static void *alloc_in_arena(void *arena, size_t size)
{
    return arena_alloc(arena, size);
}

bool json_parse(BatchBytes text, Arena *arena, BatchValue *value, GError **error)
{
    g_autoptr(JsonParser) parser = json_parser_new(&(JsonOptions){.alloc = alloc_in_arena, .owner = arena});
    parser->makes_records = false;
    TextCursor rest = {arena_copy(arena, text.data, text.size), NULL};
    rest.end = rest.at + text.size;
    cursor_take(&rest, "\ufeff");
    return json_parser_read(parser, (BatchBytes){rest.at, (size_t)(rest.end - rest.at)}, value, error);
}
