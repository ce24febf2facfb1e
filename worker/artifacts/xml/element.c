#include "worker/artifacts/xml/element.h"

#include "common/digits.h"
#include "common/error.h"
#include "common/text.h"
#include "common/value.h"
#include "common/value_text.h"

/* What a short value and the slack of two labels may overwrite. */
enum { VALUE_ROOM = SCALAR_TEXT_ROOM + WINDOW_SIZE };

typedef struct {
    Labels *labels;
    GString *text;
    GError **error;
    bool has_nil;
} Writing;

static const char member_tag[LABEL_ROOM] = "</item>";

static inline char *write_start_tag(Label label, char *out)
{
    char *end = label_write((Label){label.data + 1, label.size - 1}, out);
    *out = '<';
    return end;
}

static inline void set_end(GString *text, const char *end)
{
    text->len = (size_t)(end - text->str);
}

static inline uint32_t needing_escapes(Window window)
{
    return window_between(window, 0, ' ' - 1) | window_between(window, '&', '&') | window_between(window, '<', '<') |
           window_between(window, '>', '>');
}

/* Line ends are escaped too: a parser would turn CR into LF, and might take LF for indentation. */
static const char *escape_for(char byte)
{
    static const char *const escapes['>' + 1] = {
        ['\t'] = "\t", ['\n'] = "&#10;", ['\r'] = "&#13;", ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;"};
    return escapes[(unsigned char)byte];
}

static bool fail_on_character(const Writing *writing, gunichar character)
{
    return fail(writing->error, "batch.data.value", "the text has the character U+%04X, which XML cannot hold",
                character);
}

static bool check_non_ascii(const Writing *writing, const char *data, size_t size)
{
    if (!text_is_utf8(data, size))
        return fail(writing->error, "batch.data.value", "the text is not UTF-8");
    for (const char *at = data; (at = memchr(at, 0xEF, size - (size_t)(at - data))); at++)
        if (g_utf8_get_char(at) >= 0xFFFE)
            return fail_on_character(writing, g_utf8_get_char(at));
    return true;
}

static bool append_text(const Writing *writing, const char *data, size_t size)
{
    uint32_t non_ascii = 0;
    for (size_t at = 0; at < size;) {
        Window window = window_load(data + at, size - at);
        non_ascii |= window_non_ascii(window);
        uint32_t special = needing_escapes(window);
        size_t plain = special ? (size_t)__builtin_ctz(special) : MIN(size - at, WINDOW_SIZE);
        char *out = text_reserve(writing->text, 2 * (size_t)WINDOW_SIZE);
        window_store(window, out);
        const char *escape = special ? escape_for(data[at + plain]) : "";
        if (!escape)
            return fail_on_character(writing, (gunichar)data[at + plain]);
        set_end(writing->text, stpcpy(out + plain, escape));
        at += plain + (special != 0);
    }
    return !non_ascii || check_non_ascii(writing, data, size);
}

/* Writes a scalar within VALUE_ROOM. Returns the end, or NULL for text that needs a closer look and other values. */
static inline char *write_short(const BatchValue *value, char *out)
{
    if (is_short_decimal(value))
        return digits_format_short((uint32_t)value->as.decimal.low, value->scale, out);
    if (is_short_int(value))
        return digits_format_short((uint32_t)value->as.integer, 0, out);
    if (value->type != BATCH_TEXT)
        return value->type != BATCH_NULL && value->type < BATCH_TEXT ? scalar_format(value, out) : NULL;
    if (value->length == 0 || value->length > WINDOW_SIZE)
        return NULL;
    Window window = window_load(value->as.text, value->length);
    window_store(window, out);
    bool plain = !needing_escapes(window) && (!window_non_ascii(window) || window_is_common_utf8(window));
    return plain ? out + value->length : NULL;
}

static bool append_content(Writing *writing, const BatchValue *value);

static inline bool append_element(Writing *writing, Label label, const BatchValue *value)
{
    GString *text = writing->text;
    char *out = write_start_tag(label, text_reserve(text, 2 * label.size + VALUE_ROOM)), *end = write_short(value, out);
    if (!end && value->type == BATCH_NULL) {
        writing->has_nil = true;
        set_end(text, stpcpy(out - 1, " xsi:nil=\"true\"/>"));
        return true;
    }
    if (!end) {
        set_end(text, out);
        if (!append_content(writing, value))
            return false;
        end = text_reserve(text, label.size + WINDOW_SIZE);
    }
    set_end(text, label_write(label, end));
    return true;
}

/* A list is its members, each under the field's name. */
static inline bool append_field(Writing *writing, Label label, const BatchValue *value)
{
    const BatchValue *members = value->type == BATCH_LIST ? value->as.many.values : value;
    for (size_t i = 0; i < (value->type == BATCH_LIST ? value->length : 1); i++)
        if (!append_element(writing, label, &members[i]))
            return false;
    return true;
}

static bool fail_on_name(const Writing *writing)
{
    return fail(writing->error, "batch.data.value", "the name of a field is not UTF-8");
}

static bool append_record(Writing *writing, const BatchValue *record)
{
    const Label *fields = labels_of(writing->labels, record->as.many.schema);
    if (!fields)
        return fail_on_name(writing);
    for (size_t i = 0; i < record->length; i++) {
        if (!append_field(writing, fields[i], &record->as.many.values[i])) {
            g_prefix_error(writing->error, "column \"%s\": ", record->as.many.schema->names[i]);
            return false;
        }
    }
    return true;
}

static bool append_map(Writing *writing, const BatchValue *map)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) label = g_string_sized_new(LABEL_ROOM);
    for (const BatchValue *key = map->as.many.values; key < map->as.many.values + map->length; key += 2) {
        value_append_text(g_string_truncate(name, 0), key);
        if (!g_utf8_validate_len(name->str, name->len, NULL))
            return fail_on_name(writing);
        label_make(g_string_truncate(label, 0), (BatchBytes){name->str, name->len});
        if (!append_field(writing, (Label){label->str, label->len}, key + 1))
            return false;
    }
    return true;
}

static bool append_content(Writing *writing, const BatchValue *value)
{
    if (value->type == BATCH_RECORD)
        return append_record(writing, value);
    if (value->type == BATCH_MAP)
        return append_map(writing, value);
    if (value->type == BATCH_LIST)
        return append_field(writing, (Label){member_tag, strlen(member_tag)}, value);
    return append_text(writing, value->as.text, value->length);
}

bool xml_append_element(Labels *labels, Label label, const BatchValue *value, GString *text, GError **error)
{
    Writing writing = {labels, text, error, false};
    size_t name_end = text->len + label.size - strlen("/>");
    if (!append_element(&writing, label, value))
        return false;
    /* Declared where it is needed, since the root is written before anyone knows. */
    if (writing.has_nil)
        g_string_insert(text, (gssize)name_end, " xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\"");
    return true;
}
