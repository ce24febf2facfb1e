/* Bulk loads, with COPY. The rows go in slices, so that the server stores one while we encode the next. */
#include "worker/artifacts/sql/postgres_session.h"
#include "worker/artifacts/sql/postgres_value.h"

enum { SLICE_SIZE = 16 * 1024 };

/* Before version 17, the time that a COPY takes over its first thousand rows grows with their square. */
enum { SLOW_START_ROWS = 1000, PART_ROWS = 334 };

static bool check_values(const SqlLoad *load, GError **error)
{
    for (size_t i = 0; i < load->source->name_count; i++)
        for (size_t row = 0; load->columns[i]->keeps != SQL_KEEPS_ALL && row < load->count; row++)
            if (!sql_column_check(load->columns[i], &load->rows[row][load->fields[i]], error))
                return sql_blame(load->source, (int)i, error);
    return true;
}

static bool is_all_binary(const SqlLoad *load)
{
    for (size_t row = 0; row < load->count; row++)
        for (size_t i = 0; i < load->source->name_count; i++)
            if (!postgres_has_binary(&load->rows[row][load->fields[i]], load->columns[i]->native))
                return false;
    return true;
}

static void append_binary_row(GString *out, const SqlLoad *load, const BatchValue *row)
{
    size_t width = load->source->name_count;
    g_string_append_c(out, (char)(width >> 8));
    g_string_append_c(out, (char)width);
    for (size_t i = 0; i < width; i++)
        postgres_append_binary(out, &row[load->fields[i]], load->columns[i]->native);
}

static bool append_text_row(GString *out, const SqlLoad *load, const BatchValue *row, GError **error)
{
    for (size_t i = 0, width = load->source->name_count; i < width; i++) {
        const BatchValue *value = &row[load->fields[i]];
        size_t from = out->len;
        if (value->type == BATCH_NULL)
            g_string_append(out, "\\N");
        else if (postgres_append_text(out, value, load->columns[i]->native, error))
            postgres_escape_for_copy(out, from);
        else
            return sql_blame(load->source, (int)i, error);
        g_string_append_c(out, i + 1 < width ? '\t' : '\n');
    }
    return true;
}

static bool send_slice(Postgres *db, GError **error)
{
    int sent = pq.putCopyData(db->handle, db->buffer->str, (int)db->buffer->len);
    g_string_truncate(db->buffer, 0);
    return sent == 1 ? postgres_flush(db, error) : postgres_fail_connection(db, error);
}

static bool send_rows(Postgres *db, const SqlLoad *load, bool binary, GError **error)
{
    static const char header[19] = "PGCOPY\n\377\r\n", trailer[] = "\377\377";
    GString *out = g_string_truncate(db->buffer, 0);
    if (binary)
        g_string_append_len(out, header, sizeof header);
    for (size_t row = 0; row < load->count; row++) {
        if (out->len >= SLICE_SIZE && !send_slice(db, error))
            return false;
        if (binary)
            append_binary_row(out, load, load->rows[row]);
        else if (!append_text_row(out, load, load->rows[row], error))
            return false;
    }
    if (binary)
        g_string_append(out, trailer);
    return send_slice(db, error);
}

static bool expect_status(Postgres *db, const SqlLoad *load, ExecStatusType wanted, GError **error)
{
    g_autoptr(PGresult) result = NULL;
    return postgres_flush(db, error) && postgres_next_result(db, &result, error) &&
           (pq.resultStatus(result) == wanted || postgres_fail_result(db, result, load->source, error));
}

static bool start_copy(Postgres *db, const SqlLoad *load, bool binary, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "COPY %s (", load->table);
    sql_append_names(sql, load->source->names);
    g_string_append(sql, binary ? ") FROM STDIN (FORMAT binary)" : ") FROM STDIN");
    if (!pq.exitPipelineMode(db->handle) || !pq.sendQuery(db->handle, sql->str))
        return postgres_fail_connection(db, error);
    return expect_status(db, load, PGRES_COPY_IN, error);
}

static bool end_copy(Postgres *db, const SqlLoad *load, bool complete, GError **error)
{
    if (db->base.broken || pq.putCopyEnd(db->handle, complete ? NULL : "a row was refused") != 1)
        return postgres_fail_connection(db, error);
    return expect_status(db, load, PGRES_COMMAND_OK, error);
}

static bool resume_pipeline(Postgres *db, GError **error)
{
    g_autoptr(PGresult) end = NULL;
    return !db->base.broken && postgres_next_result(db, &end, error) &&
           ((!end && pq.enterPipelineMode(db->handle)) || postgres_fail_connection(db, error));
}

static bool copy(SqlConnection *connection, const SqlLoad *load, GError **error)
{
    Postgres *db = (Postgres *)connection;
    if (!postgres_wait(connection, error))
        return false;
    bool binary = is_all_binary(load);
    bool loaded = start_copy(db, load, binary, error);
    if (loaded) {
        loaded = send_rows(db, load, binary, error);
        loaded = end_copy(db, load, loaded, loaded ? error : NULL) && loaded;
    }
    return resume_pipeline(db, loaded ? error : NULL) && loaded;
}

bool postgres_load(SqlConnection *connection, const SqlLoad *load, GError **error)
{
    size_t most = load->count <= 2 * (size_t)SLOW_START_ROWS ? PART_ROWS : load->count;
    SqlLoad part = *load;
    for (size_t done = 0; done < load->count; done += part.count) {
        part.rows = load->rows + done;
        part.count = MIN(most, load->count - done);
        if (!check_values(&part, error) || !copy(connection, &part, error))
            return false;
    }
    return true;
}
