/* scan.h: one pass through a query's rows, which knows where it stands.
 *
 * A keyed feed's position is the last key read. Any other's is the count and the hash of the rows read: to resume, we
 * read as many again, and go on only if they are the same. */
#pragma once
#include "worker/artifacts/sql/feed.h"

typedef struct SqlScan SqlScan;

/* Takes the feed. */
SqlScan *sql_scan_new(SqlFeed *feed, const SqlQuery *query);

/* Cancel the feed's database first. */
void sql_scan_free(SqlScan *scan);

/* Once, before all else. A range is a list of the key to start after and the key to end with. The range, either of its
 * keys, and the position may be null. */
bool sql_scan_start(SqlScan *scan, const BatchValue *range, const BatchValue *position, GError **error);

const BatchSchema *sql_scan_schema(const SqlScan *scan);

/* Gives NULL for a row at the end. A row lasts until the next call. */
bool sql_scan_next(SqlScan *scan, const BatchValue **row, GError **error);

/* Takes back the row that was just given. */
void sql_scan_back(SqlScan *scan);

/* It lasts until the next call of any of these. */
BatchValue sql_scan_position(SqlScan *scan);
