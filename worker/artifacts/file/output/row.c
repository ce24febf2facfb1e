#include "worker/artifacts/file/output/row.h"

#include <string.h>

#include "common/calendar.h"
#include "common/error.h"
#include "common/value.h"
#include "common/value_text.h"

static char *format_time(int64_t microseconds, const char *format)
{
    g_autoptr(GDateTime) epoch = g_date_time_new_from_unix_utc(0);
    g_autoptr(GDateTime) time = g_date_time_add(epoch, microseconds);
    return time ? g_date_time_format(time, format) : NULL;
}

static bool check_columns(RowMaker *maker, GError **error)
{
    for (size_t i = 0; i < maker->columns.count; i++) {
        const Column *column = &maker->columns.items[i];
        g_autofree char *sample = column->format ? format_time(0, column->format) : NULL;
        if (column->format && !sample)
            return fail(error, "batch.config", "column \"%s\": \"%s\" is not a format for dates", column->name,
                        column->format);
        maker->typed |= column->type != BATCH_TEXT;
    }
    return true;
}

bool row_maker_init(RowMaker *maker, const char *columns, GError **error)
{
    *maker = (RowMaker){0};
    return !columns || (columns_parse(columns, &maker->columns, error) && check_columns(maker, error));
}

bool row_maker_borrow(RowMaker *maker, const Columns *columns, GError **error)
{
    *maker = (RowMaker){.columns = *columns, .borrowed = true};
    return check_columns(maker, error);
}

void row_maker_clear(RowMaker *maker)
{
    if (!maker->borrowed)
        columns_clear(&maker->columns);
    arena_clear(&maker->arena);
    g_clear_pointer(&maker->sources, g_free);
    g_clear_pointer(&maker->well_spelled, g_hash_table_unref);
}

bool output_row_is_group(const BatchValue *item)
{
    bool any_read = false;
    for (size_t i = 0; item->type == BATCH_LIST && i < item->length; i++) {
        const BatchValue *member = &item->as.many.values[i];
        if (member->type != BATCH_RECORD && member->type != BATCH_MAP)
            return false;
        any_read |= member->type == BATCH_RECORD && member->scale == 0;
    }
    return any_read;
}

const BatchSchema *output_row_fields(const BatchValue *item)
{
    if (item->type == BATCH_RECORD)
        return item->as.many.schema;
    size_t count = item->type == BATCH_MAP ? item->length / 2 : 0;
    g_auto(GStrv) names = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++)
        names[i] = value_to_text(&item->as.many.values[2 * i]);
    return batch_schema((const char *const *)names, count);
}

static bool fail_on_extra_field(const char *name, GError **error)
{
    return fail(error, "batch.data.value",
                "the item has a field \"%s\", which the first item did not have\n"
                "hint: List all the fields to write in the writer's \"columns\" property.",
                name);
}

/* Names are interned. The search starts at `guess`, since two lists of them mostly have the same order. */
static int find_name(const BatchSchema *schema, const char *name, size_t guess)
{
    for (size_t i = 0; i < schema->count; i++)
        if (schema->names[(guess + i) % schema->count] == name)
            return (int)((guess + i) % schema->count);
    return -1;
}

/* A reader finds "Name" for the column "name". Here that column would come out empty. */
static bool check_spelling(RowMaker *maker, const BatchSchema *schema, GError **error)
{
    if (!maker->well_spelled)
        maker->well_spelled = g_hash_table_new(NULL, NULL);
    if (g_hash_table_contains(maker->well_spelled, schema))
        return true;
    size_t *matches = ARENA_NEW(&maker->arena, size_t, maker->columns.count);
    const Column *doubtful;
    columns_match(&maker->columns, schema->names, schema->count, matches, &doubtful);
    for (size_t i = 0; i < maker->columns.count; i++)
        if (maker->sources[i] < 0 && matches[i] != COLUMN_UNMATCHED)
            return fail(error, "batch.data.value",
                        "the item has no field \"%s\", but has \"%s\"\nhint: Spell it the same in the writer's "
                        "\"columns\" property, or give the reader \"columns\" with the writer's spelling.",
                        maker->columns.items[i].name, schema->names[matches[i]]);
    g_hash_table_add(maker->well_spelled, (void *)schema);
    return true;
}

static bool find_sources(RowMaker *maker, const BatchSchema *fields, const BatchSchema *schema, GError **error)
{
    maker->schema = NULL;
    maker->sources = g_renew(int, maker->sources, fields->count);
    bool *used = memset(ARENA_NEW(&maker->arena, bool, schema->count), 0, schema->count * sizeof(bool));
    int last = -1;
    for (size_t i = 0; i < fields->count; i++) {
        int source = maker->sources[i] = find_name(schema, fields->names[i], (size_t)last + 1);
        if (source >= 0)
            used[last = source] = true;
        else if (maker->columns.count > 0 && !maker->missing)
            maker->missing = fields->names[i];
    }
    for (size_t i = 0; maker->columns.count == 0 && i < schema->count; i++)
        if (!used[i])
            return fail_on_extra_field(schema->names[i], error);
    if (maker->missing && !check_spelling(maker, schema, error))
        return false;
    maker->schema = schema;
    maker->fields = fields;
    maker->unrelated = last < 0;
    return true;
}

static bool fail_on_unrelated(const BatchSchema *schema, GError **error)
{
    g_autofree char *names = g_strjoinv(", ", (char **)schema->names);
    return fail(error, "batch.data.value",
                "the item has none of the fields that \"columns\" names, but only: %s\n"
                "hint: A writer's \"columns\" chooses fields by name. A processor can rename them.",
                names);
}

static bool fill_by_name(RowMaker *maker, const BatchSchema *fields, const BatchValue *item, BatchValue *values,
                         GError **error)
{
    const BatchSchema *schema = output_row_fields(item);
    if ((schema != maker->schema || fields != maker->fields) && !find_sources(maker, fields, schema, error))
        return false;
    /* A Lua table lacks its null fields, but a reader's record has them all. */
    if (maker->unrelated && item->type == BATCH_RECORD && item->scale == 0 && schema->count > 0)
        return fail_on_unrelated(schema, error);
    for (size_t i = 0; i < fields->count; i++) {
        int source = maker->sources[i];
        values[i] =
            source < 0 ? (BatchValue){0} : item->as.many.values[item->type == BATCH_MAP ? 2 * source + 1 : source];
    }
    return true;
}

static Row as_list(const BatchValue *item)
{
    return item->type == BATCH_LIST ? (Row){item->as.many.values, item->length} : (Row){item, 1};
}

static bool fill_by_position(const BatchSchema *fields, Row list, BatchValue *values, GError **error)
{
    if (list.count > fields->count)
        return fail(error, "batch.data.value", "the item has %zu values, but the file has only %u columns", list.count,
                    fields->count);
    for (size_t i = 0; i < fields->count; i++)
        values[i] = i < list.count ? list.values[i] : (BatchValue){0};
    return true;
}

/* A value has a type if its text would be read as that type. */
static bool convert(BatchType type, BatchValue *value, GError **error)
{
    if (value_is_container(value))
        return fail(error, "batch.data.value", "expected %s, found %s", value_type_name(type),
                    value_type_name(value->type));
    char room[SCALAR_TEXT_ROOM];
    BatchBytes text = scalar_text(value, room);
    *value = (BatchValue){0};
    return text.size == 0 || scalar_parse(type, text, value, error);
}

/* Formats of nothing but numbers are the usual ones, and GLib takes ten times as long over them. Their parts are cut
 * from the ISO text. Returns false for any other format. */
static bool format_numerically(RowMaker *maker, const char *format, int64_t microseconds, BatchValue *value)
{
    static const char conversions[] = "YymdHMS";
    static const uint8_t starts[] = {0, 2, 5, 8, 11, 14, 17};
    char iso[SCALAR_TEXT_ROOM];
    BatchValue time = batch_value(BATCH_TIMESTAMP, 0, 0, (uint64_t)microseconds, 0);
    scalar_format(&time, iso);
    if (!g_ascii_isdigit(*iso))
        return false;
    char *text = arena_alloc(&maker->arena, 2 * strlen(format)), *out = text;
    for (; *format; format++) {
        if (*format != '%') {
            *out++ = *format;
            continue;
        }
        const char *conversion = memchr(conversions, *++format, sizeof starts);
        if (!conversion || (*conversion == 'Y' && *iso == '0'))
            return false;
        const char *digits = iso + starts[conversion - conversions];
        out = *conversion == 'Y' ? mempcpy(out, digits, 4) : mempcpy(out, digits, 2);
    }
    *value = batch_text(text, (size_t)(out - text));
    return true;
}

static bool apply_format(RowMaker *maker, const char *format, BatchValue *value, GError **error)
{
    int64_t microseconds;
    bool overflows =
        __builtin_mul_overflow(value->as.integer, value->type == BATCH_DATE ? MICROSECONDS_PER_DAY : 1, &microseconds);
    if (!overflows && format_numerically(maker, format, microseconds, value))
        return true;
    g_autofree char *text = overflows ? NULL : format_time(microseconds, format);
    if (!text)
        return fail(error, "batch.data.value", "the date is outside the years 1 to 9999");
    *value = value_of_string(arena_copy(&maker->arena, text, strlen(text)));
    return true;
}

static bool apply_type(RowMaker *maker, const Column *column, BatchValue *value, GError **error)
{
    if (column->type == BATCH_TEXT)
        return true;
    if (value->type != column->type && !convert(column->type, value, error))
        return false;
    return !column->format || value->type == BATCH_NULL || apply_format(maker, column->format, value, error);
}

static bool apply_types(RowMaker *maker, BatchValue *values, GError **error)
{
    for (size_t i = 0; i < maker->columns.count; i++) {
        if (!apply_type(maker, &maker->columns.items[i], &values[i], error)) {
            g_prefix_error(error, "column \"%s\": ", maker->columns.items[i].name);
            return false;
        }
    }
    return true;
}

bool row_maker_arrange(RowMaker *maker, const BatchSchema *fields, const BatchValue *item, Row *row, GError **error)
{
    bool named = item->type == BATCH_RECORD || item->type == BATCH_MAP;
    if (!named && fields->count == 0) {
        *row = as_list(item);
        return true;
    }
    if (!named && output_row_is_group(item))
        return fail(error, "batch.data.value",
                    "the item is a group of rows, and does not fit the writer's \"columns\"\nhint: Make one record of "
                    "it in a processor.");
    arena_reset(&maker->arena);
    BatchValue *values = ARENA_NEW(&maker->arena, BatchValue, fields->count);
    *row = (Row){values, fields->count};
    bool filled = named ? fill_by_name(maker, fields, item, values, error)
                        : fill_by_position(fields, as_list(item), values, error);
    return filled && (!maker->typed || apply_types(maker, values, error));
}
