#include "coordinator/store_log.h"

#include <zstd.h>

#include "common/limits.h"
#include "coordinator/reply.h"

enum { QUICKEST_FULL_LEVEL = 1 };

GBytes *store_log_compress(const LogRecord *record)
{
    g_autoptr(GBytes) packed = message_pack(record);
    size_t size = g_bytes_get_size(packed), room = ZSTD_compressBound(size);
    void *block = g_malloc(room);
    size = ZSTD_compress(block, room, g_bytes_get_data(packed, NULL), size, QUICKEST_FULL_LEVEL);
    g_assert(!ZSTD_isError(size));
    return g_bytes_new_take(g_realloc(block, size), size);
}

static LogRecord *decompress(const redisReply *block)
{
    size_t size = ZSTD_getFrameContentSize(block->str, block->len);
    g_autofree void *packed = size <= MAX_FRAME_SIZE ? g_malloc(size) : NULL;
    bool whole = packed && ZSTD_decompress(packed, size, block->str, block->len) == size;
    return whole ? message_unpack(&log_record__descriptor, packed, size) : NULL;
}

static void list_lines(const LogRecord *record, uint64_t first, uint64_t end, Response *listing)
{
    uint64_t number = record->first;
    for (size_t i = 0; i < record->n_runs; i++) {
        const LogRun *run = record->runs[i];
        g_auto(GStrv) texts = g_strsplit(run->line->text, "\n", (int)run->count);
        LogLine line = *run->line;
        /* An empty text is split into nothing. */
        for (char **text = *texts ? texts : (char *[]){"", NULL}; *text; text++, number++) {
            line.text = *text;
            if (number >= first && number < end)
                APPEND(listing, log, message_copy(&line));
        }
    }
}

static void list_blocks(Redis *redis, uint64_t execution_id, uint64_t first, uint64_t end, Response *listing)
{
    /* Those that end within the page, and the one that its end lies in. */
    redis_send(redis, "ZRANGEBYSCORE " KEY("log-blocks:" ID) " (" ID " (" ID, execution_id, first, end);
    redis_send(redis, "ZRANGEBYSCORE " KEY("log-blocks:" ID) " " ID " +inf LIMIT 0 1", execution_id, end);
    for (int replies = 0; replies < 2; replies++) {
        g_autoptr(redisReply) blocks = redis_receive(redis);
        for (size_t i = 0; i < blocks->elements; i++) {
            g_autoptr(LogRecord) record = decompress(blocks->element[i]);
            if (record)
                list_lines(record, first, end, listing);
            else
                reply_complain(redis, "log");
        }
    }
}

void store_log_list(Redis *redis, uint64_t execution_id, uint64_t first, uint64_t end, Response *listing)
{
    redis_send(redis, "LRANGE " KEY("log:" ID) " " ID " " ID, execution_id, first, end - 1);
    redis_send(redis, "LLEN " KEY("log:" ID), execution_id);
    redis_send(redis, "HGET " KEY("execution:" ID) " g", execution_id);
    g_autoptr(redisReply) lines = redis_receive(redis);
    uint64_t before_blocks = reply_count(redis);
    g_autoptr(LogRecord) last = reply_record(redis, &log_record__descriptor);
    listing->has_log_length = true;
    listing->log_length = before_blocks + (last ? last->end : 0);
    for (size_t i = 0; i < lines->elements; i++)
        APPEND(listing, log, reply_unpack(redis, lines->element[i], &log_line__descriptor));
    if (end > before_blocks && first < listing->log_length)
        list_blocks(redis, execution_id, first - MIN(first, before_blocks), end - before_blocks, listing);
}
