/* Reads a span's files one after another, as the source behind `start`, `end`, `group-by` and `sum`. */
#include "worker/artifacts/file/reader.h"

#include "common/path.h"
#include "common/value.h"
#include "worker/artifacts/builtin.h"
#include "worker/artifacts/file/reader/split.h"
#include "worker/artifacts/file/reader/trail.h"

enum { PROGRESS_SPACING = 4096 };

typedef struct {
    FileWalk walk;
    Arena ranges;
    FileSpan span;
    bool has_span;
    Trail trail;           /* its count is the index of the current file */
    const char *last_name; /* of a file that was current */
    bool ended;
    const ListedFile *remarked;
    GString *saved;
    uint64_t progress_due;          /* at this size consumed */
    uint64_t weight, weight_behind; /* of the span, and of the trail */

    /* With `group-by`, the last record may be taken back. It is kept, since few formats can cheaply go back. */
    BatchItem last;
    bool unread;
    Arena kept[2]; /* the newer first; the other's item is still in use */
} FileReader;

/* Raises the error, and frees it. */
static bool raise_error(BatchContext *ctx, GError *error)
{
    builtin_fail(ctx, error);
    g_error_free(error);
    return false;
}

static void reader_free(void *self)
{
    FileReader *reader = self;
    walk_clear(&reader->walk);
    trail_clear(&reader->trail);
    arena_clear(&reader->ranges);
    arena_clear(&reader->kept[0]);
    arena_clear(&reader->kept[1]);
    g_string_free(reader->saved, TRUE);
    g_free(reader);
}

static uint64_t weight_of(const ListedFile *files, size_t count)
{
    uint64_t weight = 0;
    for (size_t i = 0; i < count; i++)
        weight += files[i].weight;
    return weight;
}

/* Once only, so that a rollback sees the same files. */
static bool find_span(FileReader *reader, const BatchValue *range, GError **error)
{
    FileWalk *walk = &reader->walk;
    FileSpan *span = &reader->span;
    if (reader->has_span)
        return true;
    if (range->type != BATCH_NULL ? !file_span_load(range, walk->pattern, &reader->ranges, span, error)
                                  : !walk_list(walk, error))
        return false;
    if (range->type == BATCH_NULL)
        *span = (FileSpan){.files = walk->list.files, .count = walk->list.count, .globbed = walk->list.globbed};
    reader->weight = weight_of(span->files, span->count);
    return reader->has_span = true;
}

/* Goes to that position in the file that follows the trail, if there is one. */
static bool begin_file(FileReader *reader, BatchContext *ctx, const InputPosition *position, GError **error)
{
    FileWalk *walk = &reader->walk;
    reader->progress_due = 0;
    reader->ended = reader->trail.sums.count == reader->span.count;
    if (reader->ended)
        return true;
    if (!walk_resume(walk, &reader->span, reader->trail.sums.count, position, error))
        return false;
    reader->last_name = walk->file->name;
    input_mark(&walk->input);
    if (walk->top.remark && walk->file != reader->remarked && walk->input.start.offset == walk->first.offset)
        batch_log(ctx, "%s: %s", walk->file->name, walk->top.remark);
    reader->remarked = walk->file;
    return true;
}

static bool reader_open(void *self, BatchContext *ctx, const BatchValue *range, const BatchValue *saved)
{
    FileReader *reader = self;
    FileWalk *walk = &reader->walk;
    GError *error = NULL;
    FilePosition position;
    input_release(&walk->input);
    reader->unread = false;
    if (!find_span(reader, range, &error) || !file_position_load(saved, walk->pattern, &position, &error) ||
        !trail_restore(&reader->trail, walk, &reader->span, &position, &error))
        return raise_error(ctx, error);
    reader->last_name = name_intern(position.name);
    reader->weight_behind = weight_of(reader->span.files, position.done.count);
    return begin_file(reader, ctx, &position.current, &error) || raise_error(ctx, error);
}

/* The last file stays the current one, so that a restart may find more rows in it. */
static bool end_file(FileReader *reader, BatchContext *ctx, GError **error)
{
    FileWalk *walk = &reader->walk;
    uint64_t count = walk->input.blank_rows;
    if (count)
        batch_log(ctx, "%s: passed over %" G_GUINT64_FORMAT " blank row%s", walk->file->name, count,
                  count == 1 ? "" : "s");
    reader->ended = reader->trail.sums.count + 1 == reader->span.count;
    if (reader->ended) {
        batch_progress(ctx, 1);
        return true;
    }
    reader->weight_behind += walk->file->weight;
    return trail_leave(&reader->trail, walk, &reader->span.files[reader->trail.sums.count], error) &&
           begin_file(reader, ctx, &(InputPosition){0}, error);
}

static inline BatchRead read_in_file(FileWalk *walk, BatchContext *ctx, BatchItem *item, GError **error)
{
    BatchRead result = walk->format.read(walk->format.self, &walk->input, ctx, item, error);
    walk->input.lent |= result != BATCH_READ_END;
    item->file = item->line ? walk->input.name : NULL;
    return result;
}

G_GNUC_NO_INLINE static BatchRead read_on(FileReader *reader, BatchContext *ctx, BatchItem *item, BatchRead result,
                                          GError *error)
{
    while (result == BATCH_READ_END) {
        *item = (BatchItem){0};
        if (!end_file(reader, ctx, &error))
            result = BATCH_READ_FAILED;
        else if (reader->ended)
            return result;
        else
            result = read_in_file(&reader->walk, ctx, item, &error);
    }
    if (result == BATCH_READ_BAD)
        input_hint_at_footer(&reader->walk.input, item->raw, error);
    if (result != BATCH_READ_ITEM) {
        item->value = (BatchValue){0};
        raise_error(ctx, error);
    }
    return result;
}

static BatchRead reader_read(void *self, BatchContext *ctx, BatchItem *item)
{
    FileReader *reader = self;
    if (G_UNLIKELY(reader->ended))
        return BATCH_READ_END;
    GError *error = NULL;
    BatchRead result = read_in_file(&reader->walk, ctx, item, &error);
    return G_LIKELY(result == BATCH_READ_ITEM) ? result : read_on(reader, ctx, item, result, error);
}

static size_t reader_read_many(void *self, BatchContext *ctx, BatchItem *items, size_t count)
{
    FileReader *reader = self;
    FileWalk *walk = &reader->walk;
    if (reader->ended || !walk->format.read_many)
        return 0;
    count = walk->format.read_many(walk->format.self, ctx, items, count);
    walk->input.lent |= count > 0;
    return count;
}

static BatchRead reader_read_revocably(void *self, BatchContext *ctx, BatchItem *item)
{
    FileReader *reader = self;
    if (reader->unread) {
        reader->unread = false;
        *item = reader->last;
        return BATCH_READ_ITEM;
    }
    input_mark(&reader->walk.input);
    BatchRead result = reader_read(reader, ctx, item);
    reader->last = *item;
    return result;
}

static void reader_unread(void *self)
{
    FileReader *reader = self;
    Arena older = reader->kept[1];
    reader->kept[1] = reader->kept[0];
    reader->kept[0] = older;
    arena_reset(reader->kept);
    BatchItem *item = &reader->last;
    item->value = value_copy(reader->kept, &item->value);
    if (item->raw.data)
        item->raw.data = arena_copy(reader->kept, item->raw.data, item->raw.size);
    reader->unread = true;
}

static InputPosition position_in_file(FileReader *reader, BatchContext *ctx)
{
    FileWalk *walk = &reader->walk;
    InputPosition position = reader->unread ? input_marked(&walk->input) : input_position(&walk->input);
    input_release(&walk->input);
    if (position.size >= reader->progress_due && !reader->ended) {
        double done = (double)reader->weight_behind + (double)walk->file->weight * input_progress(&walk->input);
        batch_progress(ctx, done / (double)MAX(reader->weight, 1));
        reader->progress_due = position.size + MIN(position.size / 64, PROGRESS_SPACING);
    }
    return position;
}

static bool reader_position(void *self, BatchContext *ctx, BatchValue *saved)
{
    FileReader *reader = self;
    const Trail *trail = &reader->trail;
    FilePosition position = {trail->sums, {0}, reader->last_name, {trail->folded_names->str, trail->folded_names->len}};
    if (trail->sums.count < reader->span.count)
        position.current = position_in_file(reader, ctx);
    *saved = file_position_save(&position, reader->span.globbed, reader->saved);
    return true;
}

static bool reader_split(void *self, BatchContext *ctx, BatchSplit *split, const RowBounds *bounds)
{
    FileReader *reader = self;
    GError *error = NULL;
    Cutter cutter;
    return (cutter_init(&cutter, &reader->walk, ctx, bounds, &error) &&
            (split->count || cutter_check_names(&cutter, &error)) &&
            (split->count ? split_again : split_afresh)(&cutter, split, &reader->ranges, &error)) ||
           raise_error(ctx, error);
}

/* There is no close: the file stays open until the end, so that a rollback need not read it all again. */
#define SOURCE_MEMBERS .open = reader_open, .position = reader_position, .free = reader_free, .split = reader_split

static const RowSource source = {SOURCE_MEMBERS, .read = reader_read, .read_many = reader_read_many};
static const RowSource grouped_source = {SOURCE_MEMBERS, .read = reader_read_revocably, .unread = reader_unread};

void *file_reader_new(BatchContext *ctx, const FileFormat *format)
{
    FileReader *reader = g_new(FileReader, 1);
    InputReading reading = {.ctx = ctx,
                            .encoding = batch_property(ctx, "encoding"),
                            .stored_bytes = format->stored_bytes,
                            .record_length = format->record_length,
                            .skip_last_lines = batch_property_count(ctx, "skip-last-lines", 0),
                            .blank = format->blank};
    *reader = (FileReader){.walk = {*format, batch_property(ctx, "file"), batch_property_bool(ctx, "allow-empty"),
                                    .input.reading = reading},
                           .trail = trail_new(),
                           .saved = g_string_new(NULL)};
    GError *error = NULL;
    if (reading.encoding && !encoding_check(reading.encoding, &error)) {
        reader_free(reader);
        raise_error(ctx, error);
        return NULL;
    }
    g_autofree char *path = path_resolve(reader->walk.pattern, NULL);
    g_autofree char *columns = format->columns ? columns_describe(format->columns) : NULL;
    batch_declare(ctx, BATCH_SOURCE, "file", path);
    batch_declare(ctx, BATCH_SOURCE, "columns", columns);
    Rows *rows = rows_new(ctx, batch_property(ctx, "group-by") ? &grouped_source : &source, reader);
    if (rows)
        reader->walk.rows = rows;
    return rows;
}
