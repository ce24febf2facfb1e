/* Bulk loads. SQLite selects the rows from a virtual table, which spares it copying each value twice. */
#include "worker/artifacts/sql/sqlite_session.h"

/* There is a table for each number of columns, since those are declared once. */
#define TABLE_NAME "batchyard_rows_%zu"

/* The rows were mostly written by another core, so they are fetched so far ahead. */
enum { ROWS_AHEAD = 4, CACHE_LINE = 64 };

typedef struct {
    sqlite3_vtab base;
    Sqlite *db;
} Table;

typedef struct {
    sqlite3_vtab_cursor base;
    Sqlite *db;
    const SqlLoad *load;
    size_t row;
    BatchValue values[]; /* of that row, as they are stored */
} Cursor;

static int connect_table(sqlite3 *handle, void *db, int count, const char *const *words, sqlite3_vtab **table,
                         char **message)
{
    g_autoptr(GString) sql = g_string_new("CREATE TABLE x (c0");
    for (size_t i = 1; i < ((Sqlite *)db)->load->source->name_count; i++)
        g_string_append_printf(sql, ", c%zu", i);
    int code = sqlite3_declare_vtab(handle, g_string_append_c(sql, ')')->str);
    if (code == SQLITE_OK)
        *table = g_memdup2(&(Table){.db = db}, sizeof(Table));
    return code;
}

static int disconnect_table(sqlite3_vtab *table)
{
    g_free(table);
    return SQLITE_OK;
}

static int plan(sqlite3_vtab *table, sqlite3_index_info *wishes)
{
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor)
{
    Sqlite *db = ((Table *)table)->db;
    Cursor *own = g_malloc0(sizeof *own + (db->load ? db->load->source->name_count : 0) * sizeof *own->values);
    own->db = db;
    own->load = db->load;
    *cursor = &own->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    g_free(cursor);
    return SQLITE_OK;
}

static int has_ended(sqlite3_vtab_cursor *base)
{
    const Cursor *cursor = (Cursor *)base;
    return !cursor->load || cursor->row == cursor->load->count;
}

static void fetch_ahead(const SqlLoad *load, size_t row)
{
    for (size_t at = 0; row < load->count && at < load->source->name_count * sizeof(BatchValue); at += CACHE_LINE)
        __builtin_prefetch((const char *)load->rows[row] + at);
}

/* A whole row at once, so that its conversions overlap. */
static int enter_row(Cursor *cursor, size_t number)
{
    cursor->row = number;
    if (has_ended(&cursor->base))
        return SQLITE_OK;
    const SqlLoad *load = cursor->load;
    const BatchValue *row = load->rows[number];
    Sqlite *db = cursor->db;
    fetch_ahead(load, number + ROWS_AHEAD);
    /* The row before is stored by now. */
    arena_reset(&db->texts);
    const SqlColumn *const *columns = load->columns;
    const uint32_t *fields = load->fields;
    for (size_t i = 0, width = load->source->name_count; i < width; i++) {
        if (!sql_column_admit(columns[i], &row[fields[i]], &cursor->values[i], &db->load_error) ||
            !sqlite_make_storable(db, &cursor->values[i], &db->load_error)) {
            sql_blame(load->source, (int)i, &db->load_error);
            return SQLITE_ERROR;
        }
    }
    return SQLITE_OK;
}

static int start(sqlite3_vtab_cursor *cursor, int number, const char *words, int count, sqlite3_value **values)
{
    return enter_row((Cursor *)cursor, 0);
}

static int advance(sqlite3_vtab_cursor *cursor)
{
    return enter_row((Cursor *)cursor, ((Cursor *)cursor)->row + 1);
}

static int give_value(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int index)
{
    const BatchValue *value = &((Cursor *)cursor)->values[index];
    if (value->type == BATCH_FLOAT)
        sqlite3_result_double(result, value->as.real);
    else if (value->type == BATCH_INT)
        sqlite3_result_int64(result, value->as.integer);
    else if (value->type == BATCH_TEXT)
        sqlite3_result_text64(result, value->as.text, value->length, SQLITE_STATIC, SQLITE_UTF8);
    else if (value->type == BATCH_BYTES)
        sqlite3_result_blob64(result, value->as.text, value->length, SQLITE_STATIC);
    return SQLITE_OK;
}

static bool provide_table(Sqlite *db, size_t width, GError **error)
{
    static const sqlite3_module module = {.xConnect = connect_table,
                                          .xBestIndex = plan,
                                          .xDisconnect = disconnect_table,
                                          .xOpen = open_cursor,
                                          .xClose = close_cursor,
                                          .xFilter = start,
                                          .xNext = advance,
                                          .xEof = has_ended,
                                          .xColumn = give_value};
    g_autofree char *name = g_strdup_printf(TABLE_NAME, width);
    return !g_hash_table_add(db->load_widths, GSIZE_TO_POINTER(width)) ||
           sqlite3_create_module(db->handle, name, &module, db) == SQLITE_OK || sqlite_fail(db, error);
}

bool sqlite_load(SqlConnection *connection, const SqlLoad *load, GError **error)
{
    Sqlite *db = (Sqlite *)connection;
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "INSERT INTO %s (", load->table);
    sql_append_names(sql, load->source->names);
    g_string_append_printf(sql, ") SELECT * FROM " TABLE_NAME, load->source->name_count);

    db->load = load;
    g_autoptr(GError) failure = NULL;
    bool loaded =
        provide_table(db, load->source->name_count, &failure) && sqlite_command(connection, sql->str, &failure);
    db->load = NULL;
    if (loaded)
        return true;
    sql_blame(load->source, -1, &failure);
    g_propagate_error(error, db->load_error ? g_steal_pointer(&db->load_error) : g_steal_pointer(&failure));
    return false;
}
