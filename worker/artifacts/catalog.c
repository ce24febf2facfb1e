#include "worker/artifacts/catalog.h"

#include <string.h>

#include "common/error.h"
#include "common/suggest.h"
#include "worker/artifacts/columns.h"
#include "worker/artifacts/file/output/trailer.h"
#include "worker/artifacts/fixed/layout.h"

const BatchProperty auto_mapper_properties[] = {
    {"partitions", BATCH_PROPERTY_COUNT, false, NULL,
     "How many. By default, from the input's size and the live slots."},
    {0},
};

const CatalogEntry catalog[] = {
    {"autoMapper", "mapper", "Has the step's reader split its own input.", auto_mapper_properties},
    {"commandBatchlet", "batchlet", "Runs a shell command.", command_batchlet_properties},
    {"commandProcessor", "processor", "Passes each item through a long-lived program, as JSON Lines.",
     command_processor_properties},
    {"commandReader", "reader", "Reads the JSON Lines that a program prints.", command_reader_properties},
    {"commandWriter", "writer", "Hands items to a long-lived program, as JSON Lines.", command_writer_properties},
    {"csvReader", "reader", "Reads records from a delimited text file.", csv_reader_properties},
    {"csvWriter", "writer", "Writes a delimited text file.", csv_writer_properties},
    {"downloadProcessor", "processor", "Fetches the item, an HTTP(S) URL, and gives the file's path.",
     download_processor_properties},
    {"fixedReader", "reader", "Reads fixed-width records.", fixed_reader_properties},
    {"fixedWriter", "writer", "Writes fixed-width records.", fixed_writer_properties},
    {"jsonReader", "reader", "Reads JSON Lines, or one JSON array.", json_reader_properties},
    {"jsonWriter", "writer", "Writes JSON Lines, or one JSON array for a .json name.", json_writer_properties},
    {"lineReader", "reader", "Reads each line of a file as text.", line_reader_properties},
    {"lineWriter", "writer", "Writes each item as a line of a file.", line_writer_properties},
    {"listReader", "reader", "Reads the lines of a property.", list_reader_properties},
    {"logListener", "listener", "Writes the progress of a job or step to the job's log.", log_listener_properties},
    {"logWriter", "writer", "Writes each item to the job's log.", log_writer_properties},
    {"mkdirBatchlet", "batchlet", "Makes a folder.", mkdir_batchlet_properties},
    {"moveBatchlet", "batchlet", "Moves or renames files and folders.", move_batchlet_properties},
    {"rejectListener", "listener", "Writes every skipped item to a file, as a JSON line.", reject_listener_properties},
    {"removeBatchlet", "batchlet", "Removes files and folders.", remove_batchlet_properties},
    {"sqlBatchlet", "batchlet", "Runs SQL statements, so that they take effect once.", sql_batchlet_properties},
    {"sqlReader", "reader", "Reads a query's rows from SQLite or PostgreSQL.", sql_reader_properties},
    {"sqlWriter", "writer", "Writes rows to SQLite or PostgreSQL, each exactly once.", sql_writer_properties},
    {"unzipBatchlet", "batchlet", "Unpacks a zip archive into a folder.", unzip_batchlet_properties},
    {"xmlReader", "reader", "Reads a record from each element of one name.", xml_reader_properties},
    {"xmlWriter", "writer", "Writes an XML file, with an element for each item.", xml_writer_properties},
    {"zipBatchlet", "batchlet", "Packs files into a zip archive.", zip_batchlet_properties},
    {0},
};

const CatalogEntry *catalog_find(const char *name)
{
    for (const CatalogEntry *entry = catalog; entry->name; entry++)
        if (g_str_equal(entry->name, name))
            return entry;
    return NULL;
}

const BatchProperty *property_find(const BatchProperty *table, const char *name)
{
    for (const BatchProperty *row = table; row->name; row++) {
        bool family = g_str_has_suffix(row->name, ".*");
        if (family ? strncmp(row->name, name, strlen(row->name) - 1) == 0 : g_str_equal(row->name, name))
            return row;
    }
    return NULL;
}

static bool refuse_unknown(const char *ref, const BatchProperty *table, const char *name, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const BatchProperty *row = table; row->name; row++)
        g_strv_builder_add(builder, row->name);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    const char *near = suggest(name, (const char *const *)names);
    g_autofree char *all = g_strjoinv(", ", names);
    g_autofree char *hint =
        near ? g_strdup_printf("Did you mean \"%s\"?", near) : g_strdup_printf("Its properties are: %s.", all);
    return fail(error, "batch.config", "%s has no property \"%s\"\nhint: %s", ref, name, hint);
}

bool property_check(const char *ref, const BatchProperty *table, const GivenProperty *given, GError **error)
{
    const BatchProperty *row = property_find(table, given->name);
    if (!row)
        return refuse_unknown(ref, table, given->name, error);
    if (!given->value)
        return true;
    if (row->type == BATCH_PROPERTY_PATH && given->gap)
        return fail(error, "batch.config",
                    "in the property \"%s\" of %s, %s is empty\nhint: Give it a value, or a default as in %s?:text;",
                    given->name, ref, given->gap, given->gap);
    if (row->type == BATCH_PROPERTY_PATH && g_str_has_prefix(given->value, "~/"))
        return fail(error, "batch.config",
                    "in the property \"%s\" of %s, \"~\" does not mean a home folder\n"
                    "hint: Write #{systemProperties['HOME']}/..., or ./~ for a folder of that name.",
                    given->name, ref);
    if (!*given->value)
        return true;
    const char *wanted = NULL;
    if (row->type == BATCH_PROPERTY_BOOL && g_ascii_strcasecmp(given->value, "true") != 0 &&
        g_ascii_strcasecmp(given->value, "false") != 0)
        wanted = "true or false";
    if (row->type == BATCH_PROPERTY_COUNT && !g_ascii_string_to_signed(given->value, 10, 0, INT64_MAX, NULL, NULL))
        wanted = "a whole number";
    return !wanted || fail(error, "batch.config", "the property \"%s\" of %s must be %s, not \"%s\"", given->name, ref,
                           wanted, given->value);
}

static bool check_columns(const GivenProperty *given, size_t count, GError **error)
{
    g_auto(Columns) columns = {0};
    for (const GivenProperty *one = given; one < given + count; one++)
        if (g_str_equal(one->name, "columns") && one->value && *one->value)
            return columns_parse(one->value, &columns, error);
    return true;
}

/* What a built-in's properties must satisfy together, by the row that it has. */
static bool check_together(const char *ref, const BatchProperty *table, const GivenProperty *given, size_t count,
                           GError **error)
{
    const CatalogEntry *builtin = catalog_find(ref);
    if (!builtin || builtin->properties != table)
        return true;
    bool fixed = property_find(table, "widths") != NULL;
    return (fixed ? layouts_check_properties(given, count, error) : check_columns(given, count, error)) &&
           (!property_find(table, "trailer") || trailer_check_properties(given, count, error));
}

bool property_check_required(const char *ref, const BatchProperty *table, const GivenProperty *given, size_t count,
                             GError **error)
{
    for (const BatchProperty *row = table; row->name; row++) {
        bool present = false;
        for (size_t i = 0; i < count; i++)
            present |= g_str_equal(given[i].name, row->name) && (!given[i].value || *given[i].value);
        if (row->required && !present)
            return fail(error, "batch.config", "%s needs the property \"%s\"\nhint: %s", ref, row->name, row->summary);
    }
    return check_together(ref, table, given, count, error);
}
