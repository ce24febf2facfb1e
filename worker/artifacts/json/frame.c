#include "worker/artifacts/json/frame.h"

#include "common/error.h"
#include "common/json.h"
#include "common/limits.h"
#include "common/value.h"
#include "common/window.h"

/* A file's form is judged by its first value, or by this much of it. */
#define LOOKAHEAD MEBIBYTE

static inline ByteVector is_bracket(ByteVector bytes)
{
    ByteVector curly = bytes | ('{' - '[');
    return (curly == '{') | (curly == '}');
}

static inline ByteVector is_syntax(ByteVector bytes)
{
    return is_bracket(bytes) | (bytes == '"') | (bytes == '\\') | (bytes == '\n');
}

/* A line end in a string is damage. Ending there keeps a lost quote from turning all the rest inside out. */
static const char *nested_end(const char *start, const char *end)
{
    const char *escaped = NULL;
    size_t depth = 0;
    bool quoted = false;
    for (const char *block = start; block < end; block += WINDOW_SIZE) {
        Window window = window_load(block, (size_t)(end - block));
        uint32_t found = window_mask(window, is_syntax(window.first), is_syntax(window.second));
        for (; found; found &= found - 1) {
            const char *at = block + __builtin_ctz(found);
            if (*at == '"')
                quoted ^= at != escaped;
            else if (!quoted)
                depth += (size_t)((*at == '{' || *at == '[') - (*at == '}' || *at == ']'));
            else if (*at == '\\' && at != escaped)
                escaped = at + 1;
            else if (*at == '\n')
                return at + 1;
            if (depth == 0 && !quoted)
                return at + 1;
        }
    }
    return NULL;
}

const char *json_value_end(const char *at, const char *end)
{
    if (*at == '{' || *at == '[' || *at == '"')
        return nested_end(at, end);
    while (++at < end)
        if (is_document_space(*at) || *at == ',' || *at == ']' || *at == '}')
            return at;
    return NULL;
}

/* Sets the error only if it is not. Some text that is JSON may still be more than a value can hold. */
static bool is_json(BatchBytes text, GError **error)
{
    g_auto(Arena) arena = {0};
    BatchValue value;
    if (!json_parse(text, &arena, &value, error) && (*error)->code == JSON_UNFIT)
        g_clear_error(error);
    return !*error;
}

/* A lost bracket shows only at the end of the file, but the parser can say where it was lost. */
static bool explain_endless(const Input *input, GError **error)
{
    g_autoptr(GError) cause = NULL;
    BatchBytes text = {input->next, MIN((size_t)(input->end - input->next), LOOKAHEAD)};
    if (!is_json(text, &cause) && cause->code == JSON_BAD_SYNTAX) {
        g_clear_error(error);
        fail(error, "batch.io", "%s", cause->message);
    }
    return false;
}

/* The window is not empty. */
static bool find_value(Input *input, BatchBytes *value, GError **error)
{
    const char *end;
    while (!(end = json_value_end(input->next, input->end)))
        if (!document_lengthen(input, "the record", error))
            return explain_endless(input, error);
    *value = (BatchBytes){input->next, (size_t)(end - input->next)};
    return true;
}

/* What follows the array is checked by putting it after a stand-in for all before it. */
static bool pass_wrappers(const JsonFrame *frame, Input *input, GError **error)
{
    while (!input->exhausted)
        if (!document_lengthen(input, "what follows the array", error))
            return false;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < frame->wrappers; i++)
        g_string_append(text, "{\"\":");
    g_string_append_len(g_string_append(text, "[]"), input->next, input->end - input->next);
    g_autoptr(GError) cause = NULL;
    if (!is_json((BatchBytes){text->str, text->len}, &cause))
        return fail(error, "batch.io", "what follows the array is cut off or damaged, or is a second object");
    document_advance(input, input->end);
    return true;
}

static bool pass_array_end(const JsonFrame *frame, Input *input, GError **error)
{
    input->next++;
    if (frame->wrappers > 0)
        return pass_wrappers(frame, input, error);
    return document_skip_space(input, error) &&
           (input->next == input->end || fail(error, "batch.io", "more follows the end of the array"));
}

/* After the opening bracket, or a comma. */
static bool pass_to_element(const JsonFrame *frame, Input *input, GError **error)
{
    if (!document_skip_space(input, error))
        return false;
    if (input->next == input->end)
        return !input_ends_file(input) || document_fail_cut("the array", error);
    return *input->next != ']' || pass_array_end(frame, input, error);
}

static bool pass_to_token(Input *input, const char *what, GError **error)
{
    return document_skip_space(input, error) && (input->next < input->end || document_fail_cut(what, error));
}

static bool find_next(void *state, Input *input, BatchBytes *record, GError **error)
{
    const JsonFrame *frame = state;
    *record = (BatchBytes){0};
    /* The record that stood here may have been taken out before a restart. */
    if (!document_skip_space(input, error))
        return false;
    if (input->next == input->end)
        return true;
    if (frame->form == JSON_ARRAY && *input->next == ']')
        return pass_array_end(frame, input, error);
    return find_value(input, record, error);
}

static bool pass_gap(void *state, Input *input, GError **error)
{
    const JsonFrame *frame = state;
    if (frame->form == JSON_SEQUENCE)
        return document_skip_space(input, error);
    if (!pass_to_token(input, "the array", error))
        return false;
    if (*input->next == ']')
        return pass_array_end(frame, input, error);
    if (*input->next++ != ',')
        return fail(error, "batch.io", "not valid JSON: a record of the array is followed by neither \",\" nor \"]\"");
    return pass_to_element(frame, input, error);
}

const DocumentFraming json_framing = {find_next, pass_gap};

/* The objects around an array */

static const char wrapper[] = "the object around the array";

static bool take(Input *input, char token, GError **error)
{
    return pass_to_token(input, wrapper, error) &&
           (*input->next++ == token || fail(error, "batch.io", "not valid JSON: \"%c\" is missing", token));
}

/* `value` is in the arena. */
static bool take_value(Input *input, Arena *arena, BatchValue *value, GError **error)
{
    BatchBytes text = {0};
    if (!pass_to_token(input, wrapper, error) || !find_value(input, &text, error))
        return false;
    g_autoptr(GError) cause = NULL;
    if (!json_parse(text, arena, value, &cause))
        return fail(error, "batch.io", "in %s: %s", wrapper, cause->message);
    document_advance(input, text.data + text.size);
    return true;
}

enum { MOST_BYTES_OF_KEYS = 200 };

/* What is left of the path after that key, or NULL if the path does not begin with it. */
static const char *after_key(const char *path, const BatchValue *key)
{
    if (key->type != BATCH_TEXT || key->length > strlen(path) || memcmp(path, key->as.text, key->length) != 0)
        return NULL;
    path += key->length;
    return *path == '.' ? path + 1 : *path ? NULL : path;
}

static bool fail_keyless(const char *path, const char *keys, GError **error)
{
    return fail(error, "batch.io",
                "the object has no key \"%s\", which the property \"element\" names\nhint: Give plain keys with dots "
                "between them, as in \"result.rows\".%s%s",
                path, *keys ? " The arrays and objects here are under " : "", keys);
}

/* Goes from the start of an object to the value of the path's first key, and takes that key off the path. */
static bool enter_wrapper(Input *input, const char **path, GError **error)
{
    g_autoptr(GString) keys = g_string_new(NULL);
    for (char before = '{'; take(input, before, error); before = ',') {
        g_auto(Arena) arena = {0};
        BatchValue key, value;
        if (!take_value(input, &arena, &key, error) || !take(input, ':', error))
            return false;
        const char *rest = after_key(*path, &key);
        if (rest) {
            *path = rest;
            return pass_to_token(input, wrapper, error);
        }
        if (!take_value(input, &arena, &value, error) || !pass_to_token(input, wrapper, error))
            return false;
        if (key.type == BATCH_TEXT && value_is_container(&value) && keys->len + key.length < MOST_BYTES_OF_KEYS)
            g_string_append_printf(keys, "%s\"%.*s\"", keys->len ? ", " : "", (int)key.length, key.as.text);
        if (*input->next == '}')
            return fail_keyless(*path, keys->str, error);
    }
    return false;
}

static bool open_wrapped(JsonFrame *frame, const char *path, Input *input, GError **error)
{
    const char *rest = path;
    for (; *rest && *input->next == '{'; frame->wrappers++)
        if (!enter_wrapper(input, &rest, error))
            return false;
    return (!*rest && *input->next == '[') ||
           fail(error, "batch.io", "there is no array under \"%s\", which the property \"element\" names", path);
}

/* Telling the forms apart */

static const char *line_end(const char *at, const char *end)
{
    while (at < end && !is_line_end(*at))
        at++;
    return at;
}

/* Of a value that is not on one line. If its end is out of sight, all that is in sight is judged. */
static bool is_one_value(const char *first, const char *first_end, const char *end)
{
    while (!first_end && (unsigned char)end[-1] >= 0x80)
        end--; /* a character may be cut */
    g_autoptr(GError) cause = NULL;
    bool sound = is_json((BatchBytes){first, (size_t)((first_end ? first_end : end) - first)}, &cause);
    return first_end ? sound : !sound && cause->code == JSON_CUT;
}

/* A bad first line must not make JSON Lines look like anything else. */
static JsonForm judge_form(const char *first, const char *end)
{
    const char *first_end = json_value_end(first, end), *eol = line_end(first, end);
    const char *second_line = after_document_space(eol, end);
    bool on_one_line = first_end && first_end <= eol;
    const char *next = on_one_line ? after_document_space(first_end, end) : end;
    if (*first == '[')
        return next < end && next == second_line && *next == '[' ? JSON_LINES : JSON_ARRAY;
    if (*first != '{')
        return JSON_LINES;
    if (on_one_line)
        return next < eol && *next == '{' ? JSON_SEQUENCE : JSON_LINES;
    if (second_line == end)
        return JSON_LINES;
    return *second_line == '"' || is_one_value(first, first_end, end) ? JSON_SEQUENCE : JSON_LINES;
}

/* Fills the window until it has the first value and the start of the next. */
static bool look_ahead(Input *input, GError **error)
{
    while (!input->exhausted && (size_t)(input->end - input->next) < LOOKAHEAD) {
        const char *first = after_document_space(input->next, input->end);
        const char *first_end = first < input->end ? json_value_end(first, input->end) : NULL;
        if (first_end && after_document_space(first_end, input->end) < input->end)
            break;
        if (!input_fill(input, error))
            return false;
    }
    return true;
}

bool json_frame_open(JsonFrame *frame, const char *path, Input *input, GError **error)
{
    *frame = (JsonFrame){.form = JSON_LINES};
    if (!look_ahead(input, error))
        return false;
    const char *first = after_document_space(input->next, input->end);
    if (first == input->end)
        return true;
    frame->form = path ? JSON_ARRAY : judge_form(first, input->end);
    if (frame->form == JSON_LINES)
        return true;
    document_advance(input, first);
    if (frame->form == JSON_SEQUENCE)
        return true;
    if (path && !open_wrapped(frame, path, input, error))
        return false;
    input->next++;
    return pass_to_element(frame, input, error);
}
