#include "worker/artifacts/file/named_input.h"

#include "common/value.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/file/input/field.h"

enum { LISTED_NAMES = 12, LISTED_NAME_SIZE = 60 };

/* Where each column is among the fields of one schema. */
typedef struct {
    size_t count; /* of columns that are there */
    const Column *doubtful;
    size_t sources[];
} Match;

bool named_input_init(NamedInput *named, BatchContext *ctx)
{
    const char *columns = batch_property(ctx, "columns"), *null = batch_property(ctx, "null");
    const char *separator = batch_property(ctx, "decimal-separator");
    *named = (NamedInput){
        .ctx = ctx, .null = {null, null ? strlen(null) : 0}, .matches = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GError) error = NULL;
    if (!field_decimal_separator(separator, &named->notation.decimal_separator, &error) ||
        (columns && !columns_parse(columns, &named->columns, &error)))
        return builtin_fail(ctx, error);
    named->paths = g_new(NamedPath *, named->columns.count);
    for (size_t i = 0; i < named->columns.count; i++)
        named->paths[i] = named_path_new(named->columns.items[i].name);
    return true;
}

void named_input_clear(NamedInput *named)
{
    for (size_t i = 0; i < named->columns.count; i++)
        named_path_free(named->paths[i]);
    g_free(named->paths);
    columns_clear(&named->columns);
    g_ptr_array_unref(named->matches);
}

void *named_input_alloc(void *named, size_t size)
{
    return (char *)batch_alloc(((NamedInput *)named)->ctx, NAMED_INPUT_MARGIN + size + 1) + NAMED_INPUT_MARGIN;
}

static bool has_names(const BatchValue *value)
{
    return value->type == BATCH_RECORD || value->type == BATCH_MAP;
}

static GPtrArray *names_of(const BatchValue *value)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    const BatchValue *members = value->as.many.values;
    for (size_t i = 0; i < value->length; i += value->type == BATCH_MAP ? 2 : 1)
        g_ptr_array_add(names, value->type == BATCH_MAP ? g_utf8_make_valid(members[i].as.text, members[i].length)
                                                        : g_strdup(value->as.many.schema->names[i]));
    return names;
}

static Match *match_new(const Columns *columns, const BatchValue *value)
{
    g_autoptr(GPtrArray) names = names_of(value);
    Match *match = g_malloc(sizeof *match + columns->count * sizeof *match->sources);
    match->count =
        columns_match(columns, (const char *const *)names->pdata, names->len, match->sources, &match->doubtful);
    return match;
}

/* No schema has the id 0, so that place holds the match of the last map. */
static inline const Match *find_match(NamedInput *named, const BatchValue *value)
{
    guint id = value->type == BATCH_RECORD ? value->as.many.schema->id : 0;
    if (G_UNLIKELY(id >= named->matches->len))
        g_ptr_array_set_size(named->matches, (int)id + 1);
    void **match = &named->matches->pdata[id];
    if (G_UNLIKELY(!*match || id == 0)) {
        g_free(*match);
        *match = match_new(&named->columns, value);
    }
    return *match;
}

/* Of the columns that are not matched, those that the value has as nested fields. */
static size_t count_paths(NamedInput *named, const Match *match, const BatchValue *value)
{
    size_t count = 0;
    bool forked;
    for (size_t i = 0; i < named->columns.count; i++)
        count += match->sources[i] == COLUMN_UNMATCHED && named->paths[i] &&
                 named_path_follow(named->paths[i], value, &forked);
    return count;
}

size_t named_input_count(NamedInput *named, const BatchValue *value)
{
    if (!has_names(value))
        return 0;
    const Match *match = find_match(named, value);
    return match->count + count_paths(named, match, value);
}

static inline bool is_null(const NamedInput *named, const BatchValue *field)
{
    return field->type == BATCH_NULL ||
           (G_UNLIKELY(named->null.data) && (field->type == BATCH_TEXT || field->type == BATCH_BYTES) &&
            field->length == named->null.size && memcmp(field->as.text, named->null.data, field->length) == 0);
}

/* A nested value stays as it is, unless the column names a type. */
static bool convert_other(const NamedInput *named, const Column *column, const BatchValue *field, BatchValue *value,
                          GError **error)
{
    if (field->type == column->type || (value_is_container(field) && !column->typed)) {
        *value = *field;
        return true;
    }
    if (value_is_container(field) && column->type != BATCH_TEXT)
        return fail(error, "batch.data.value", "column \"%s\": expected %s, found %s", column->name,
                    value_type_name(column->type), field->type == BATCH_LIST ? "several values" : "nested fields");
    return field_parse(column, &named->notation, batch_format(named->ctx, field), value, error);
}

static inline bool convert(const NamedInput *named, const Column *column, const BatchValue *field, BatchValue *value,
                           GError **error)
{
    static const Notation json_notation = {.decimal_separator = '.'};
    if (is_null(named, field)) {
        *value = (BatchValue){0};
        return true;
    }
    if (field->type != BATCH_TEXT && field->type != BATCH_BYTES)
        return convert_other(named, column, field, value, error);
    return field_read(column, field->type == BATCH_TEXT ? &named->notation : &json_notation,
                      (BatchBytes){field->as.text, field->length}, value, error);
}

static bool fail_unrelated(const BatchValue *value, GError **error)
{
    g_autoptr(GPtrArray) names = names_of(value);
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < MIN(names->len, LISTED_NAMES); i++) {
        g_autofree char *name = g_utf8_make_valid(names->pdata[i], (gssize)strnlen(names->pdata[i], LISTED_NAME_SIZE));
        g_string_append_printf(list, "%s\"%s\"", i ? ", " : "", name);
    }
    return fail(error, "batch.data.parse",
                "the record has none of the fields that \"columns\" names, but only %s%s\nhint: Check the properties "
                "\"columns\" and \"element\".",
                list->str, names->len > LISTED_NAMES ? "..." : "");
}

/* A missing field is null, but it may also be a slip in `columns`, which would otherwise go unnoticed. */
static void tell_of_missing(NamedInput *named, const Column *column)
{
    if (!named->told_of_missing)
        batch_log(named->ctx, "warning: a record has no field \"%s\", which \"columns\" names; it is read as null",
                  column->name);
    named->told_of_missing = true;
}

/* For a column that no field of the record is named as. */
static bool pick_by_path(NamedInput *named, size_t index, const BatchValue *source, BatchValue *value, GError **error)
{
    const Column *column = &named->columns.items[index];
    bool forked = false;
    const BatchValue *field = named->paths[index] ? named_path_follow(named->paths[index], source, &forked) : NULL;
    if (forked)
        return fail(error, "batch.data.value",
                    "column \"%s\": the way to it leads through a list\nhint: Name the list itself in the property "
                    "\"columns\", and go through it in a processor.",
                    column->name);
    if (field)
        return convert(named, column, field, value, error);
    *value = (BatchValue){0};
    tell_of_missing(named, column);
    return true;
}

static bool pick_by_name(NamedInput *named, const BatchValue *source, BatchValue *values, GError **error)
{
    const Match *match = find_match(named, source);
    if (G_UNLIKELY(match->doubtful))
        return fail(error, "batch.data.parse",
                    "two of the record's fields could be the column \"%s\"\nhint: In the property \"columns\", spell "
                    "it just as the file does.",
                    match->doubtful->name);
    if (G_UNLIKELY(match->count == 0 && source->length > 0) && count_paths(named, match, source) == 0)
        return fail_unrelated(source, error);
    bool paired = source->type == BATCH_MAP;
    for (size_t i = 0; i < named->columns.count; i++) {
        const Column *column = &named->columns.items[i];
        size_t index = match->sources[i];
        if (G_UNLIKELY(index == COLUMN_UNMATCHED)) {
            if (!pick_by_path(named, i, source, &values[i], error))
                return false;
        } else if (!convert(named, column, &source->as.many.values[(index << paired) + paired], &values[i], error)) {
            return false;
        }
    }
    return true;
}

static bool pick_by_position(const NamedInput *named, const BatchValue *source, BatchValue *values, GError **error)
{
    const BatchValue *fields = source->type == BATCH_LIST ? source->as.many.values : source;
    size_t count = source->type == BATCH_LIST ? source->length : 1;
    if (count != named->columns.count)
        return fail(error, "batch.data.parse", "expected %zu field%s, found %zu with no name", named->columns.count,
                    named->columns.count == 1 ? "" : "s", count);
    for (size_t i = 0; i < count; i++)
        if (!convert(named, &named->columns.items[i], &fields[i], &values[i], error))
            return false;
    return true;
}

static void clear_nulls(const NamedInput *named, BatchValue *value)
{
    bool paired = value->type == BATCH_MAP;
    for (size_t i = paired; i < value->length; i += 1 + paired)
        if (is_null(named, &value->as.many.values[i]))
            value->as.many.values[i] = (BatchValue){0};
}

bool named_input_pick(NamedInput *named, BatchValue *value, GError **error)
{
    if (named->columns.count == 0) {
        if (named->null.data && value_is_container(value))
            clear_nulls(named, value);
        return true;
    }
    BatchValue source = *value;
    BatchValue *values = batch_record(named->ctx, named->columns.schema, value);
    return has_names(&source) ? pick_by_name(named, &source, values, error)
                              : pick_by_position(named, &source, values, error);
}
