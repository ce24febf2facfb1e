/* csv_fixture.h: a scratch in.csv, and its rows as text to compare. */
#pragma once
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/stat.h>

#include "common/error.h"
#include "common/value.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/csv/table.h"

static const BatchValue null_value;

/* Runs the tests in a folder of their own. */
static inline int run_in_scratch_folder(void)
{
    g_autofree char *folder = g_dir_make_tmp("csv-XXXXXX", NULL);
    g_assert_no_errno(g_chdir(folder));
    int result = g_test_run();
    g_remove("in.csv");
    g_rmdir(folder);
    return result;
}

/* Each version gets its own time of change, however fast they follow each other. */
static inline void write_input(const char *bytes, gssize size)
{
    static time_t version;
    g_remove("in.csv");
    g_assert_true(g_file_set_contents_full("in.csv", bytes, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = ++version}};
    g_assert_no_errno(utimensat(AT_FDCWD, "in.csv", times, 0));
}

static inline const char *get_property(void *properties, const char *name)
{
    g_auto(GStrv) given = g_strsplit(properties, "&", -1);
    const char *value = g_str_equal(name, "file") ? "in.csv" : g_environ_getenv(given, name);
    const BatchProperty *row = csv_reader_properties;
    while (!g_str_equal(row->name, name))
        row++;
    return value ? name_intern(value) : row->fallback;
}

/* The properties are written name=value&name=value. */
static inline CsvTable *table_new(const char *properties, GError **error)
{
    return csv_table_new(get_property, (void *)properties, error);
}

/* Appends the next row as "line:value|value\n", or a bad one as "line:class message [raw text]\n". */
static inline BatchRead append_row(CsvTable *table, GString *out)
{
    size_t count = table->layout.columns->count;
    g_autofree BatchValue *values = g_new(BatchValue, count);
    g_autoptr(GError) error = NULL;
    BatchItem item = {0};
    BatchRead result = csv_table_read(table, values, &item, &error);
    if (result == BATCH_READ_END)
        return result;
    g_string_append_printf(out, "%" G_GINT64_FORMAT ":", item.line);
    if (error)
        g_string_append_printf(out, "%s%s %s [%.*s]", result == BATCH_READ_FAILED ? "FAILED " : "", error_class(error),
                               error->message, (int)MIN(item.raw.size, 100), item.raw.data ? item.raw.data : "");
    for (size_t i = 0; i < count && !error; i++) {
        g_string_append(out, i ? "|" : "");
        g_string_append(out, values[i].type == BATCH_NULL ? "<null>" : "");
        value_append_text(out, &values[i]);
    }
    g_string_append_c(out, '\n');
    return result;
}

static inline void append_rows(CsvTable *table, GString *out)
{
    for (BatchRead result = BATCH_READ_ITEM; result != BATCH_READ_END && result != BATCH_READ_FAILED;)
        result = append_row(table, out);
}

/* All the rows of in.csv, or why it cannot be opened. */
static inline char *read_whole(const char *properties)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(CsvTable) table = table_new(properties, &error);
    if (!table || !csv_table_open(table, &null_value, &null_value, &error))
        return g_strdup_printf("%s %s", error_class(error), error->message);
    GString *out = g_string_new(NULL);
    append_rows(table, out);
    return g_string_free(out, FALSE);
}
