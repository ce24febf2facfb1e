/* csv_fixture.h: a scratch in.csv, and its rows as text to compare. */
#pragma once
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "common/error.h"
#include "common/hash.h"
#include "common/json.h"
#include "common/value.h"
#include "common/value_text.h"
#include "worker/artifacts/builtin.h"
#include "worker/executor/instance.h"
#include "worker/executor/raise.h"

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
static inline void write_version(const char *name, const char *bytes, gssize size)
{
    static time_t version;
    g_remove(name);
    g_assert_true(g_file_set_contents_full(name, bytes, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = ++version}};
    g_assert_no_errno(utimensat(AT_FDCWD, name, times, 0));
}

static inline void write_input(const char *bytes, gssize size)
{
    write_version("in.csv", bytes, size);
}

/* Another file reader may take its place. It reads in.csv too. */
static const BatchArtifact *table_artifact = &csv_reader;

/* That reader, with as much of an executor as it needs. */
typedef struct {
    Session session;
    Report report;
    Instance instance;
    Arena texts;
} Table;

/* Passes on the result of a call to the reader, and what it has raised. */
static inline bool table_outcome(bool succeeded, GError **error)
{
    if (succeeded)
        return true;
    g_autoptr(Fault) fault = raised_take();
    fail(error, fault->error_class, "%s", fault->message);
    return false;
}

static inline void table_free(Table *table)
{
    if (table->instance.self)
        table_artifact->destroy(table->instance.self);
    g_ptr_array_unref(table->instance.properties);
    arena_clear(&table->session.chunk);
    arena_clear(&table->texts);
    g_free(table);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* A reader asks it whether to stop. Nothing ever comes from its other end. */
static inline Uplink *silent_uplink(void)
{
    static Uplink *uplink;
    int ends[2];
    if (!uplink) {
        g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
        uplink = uplink_start(ends[0]);
    }
    return uplink;
}

/* The properties are written name=value&name=value. */
static inline Table *table_new(const char *properties, GError **error)
{
    g_autoptr(Table) table = g_new0(Table, 1);
    table->session.report = &table->report;
    table->session.uplink = silent_uplink();
    table->instance =
        (Instance){.session = &table->session, .artifact = *table_artifact, .properties = g_ptr_array_new()};
    g_autofree char *all = g_strconcat("file=in.csv&", properties, NULL);
    char *rest = arena_copy(&table->texts, all, strlen(all));
    for (char *text; (text = strsep(&rest, "&"));) {
        JslResolved *property = ARENA_NEW(&table->texts, JslResolved, 1);
        *property = (JslResolved){.name = strsep(&text, "=")};
        property->text = text;
        if (text)
            g_ptr_array_add(table->instance.properties, property);
    }
    table->instance.self = table_artifact->create(&table->instance);
    return table_outcome(table->instance.self, error) ? g_steal_pointer(&table) : NULL;
}

static inline bool table_open(Table *table, const BatchValue *range, const BatchValue *position, GError **error)
{
    return table_outcome(table_artifact->reader->open(table->instance.self, &table->instance, range, position), error);
}

static inline BatchRead table_read(Table *table, BatchItem *item, GError **error)
{
    *item = (BatchItem){0};
    BatchRead result = table_artifact->reader->read(table->instance.self, &table->instance, item);
    table_outcome(result == BATCH_READ_ITEM || result == BATCH_READ_END, error);
    return result;
}

/* A copy in the arena. */
static inline BatchValue table_position(Table *table, Arena *arena)
{
    BatchValue position;
    g_assert_true(table_artifact->reader->position(table->instance.self, &table->instance, &position));
    return value_copy(arena, &position);
}

/* As the engine does, it keeps only the ranges, which are put in the arena. */
static inline bool table_split(Table *table, BatchSplit *split, Arena *arena, GError **error)
{
    BatchSplit lent = *split;
    g_autofree BatchShare *earlier = lent.shares = g_memdup2(split->shares, split->count * sizeof *split->shares);
    if (!table_outcome(table_artifact->reader->split(table->instance.self, &table->instance, &lent), error))
        return false;
    if (!split->shares)
        split->shares = memset(ARENA_NEW(arena, BatchShare, lent.count), 0, lent.count * sizeof *split->shares);
    split->count = lent.count;
    for (size_t i = 0; i < split->count; i++)
        split->shares[i].range = value_copy(arena, &lent.shares[i].range);
    return true;
}

/* Appends the next row as "line:value|value\n", or a bad one as "line:class message [raw text]\n". */
static inline BatchRead append_row(Table *table, GString *out)
{
    g_autoptr(GError) error = NULL;
    BatchItem item;
    arena_reset(&table->session.chunk);
    BatchRead result = table_read(table, &item, &error);
    if (result == BATCH_READ_END)
        return result;
    g_string_append_printf(out, "%" G_GINT64_FORMAT ":", item.line);
    if (error)
        g_string_append_printf(out, "%s%s %s [%.*s]", result == BATCH_READ_FAILED ? "FAILED " : "", error_class(error),
                               error->message, (int)MIN(item.raw.size, 100), item.raw.data ? item.raw.data : "");
    if (table_artifact != &csv_reader && !error)
        json_append(out, &item.value, false);
    for (size_t i = 0; table_artifact == &csv_reader && i < item.value.length; i++) {
        const BatchValue *value = &item.value.as.many.values[i];
        g_string_append(out, i ? "|" : "");
        g_string_append(out, value->type == BATCH_NULL ? "<null>" : "");
        value_append_text(out, value);
    }
    g_string_append_c(out, '\n');
    return result;
}

static inline void append_rows(Table *table, GString *out)
{
    for (BatchRead result = BATCH_READ_ITEM; result != BATCH_READ_END && result != BATCH_READ_FAILED;)
        result = append_row(table, out);
}

/* All the rows of in.csv, or why it cannot be opened. */
static inline char *read_whole(const char *properties)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Table) table = table_new(properties, &error);
    if (!table || !table_open(table, &null_value, &null_value, &error))
        return g_strdup_printf("%s %s", error_class(error), error->message);
    GString *out = g_string_new(NULL);
    append_rows(table, out);
    return g_string_free(out, FALSE);
}
