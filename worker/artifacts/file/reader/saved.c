#include "worker/artifacts/file/reader/saved.h"

#include <string.h>

#include "common/error.h"

/* No file is this long, and sums of smaller offsets cannot overflow. */
#define BEYOND_ANY_FILE (UINT64_C(1) << 56)

enum { ONE_FILE = 1, LISTED_FILES = 2 };

static inline void copy_little_endian(void *to, const void *from, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, (const char *)from + at, sizeof word);
        word = GUINT64_TO_LE(word);
        memcpy((char *)to + at, &word, sizeof word);
    }
}

static void put_words(GString *out, const void *words, size_t size)
{
    size_t at = out->len;
    copy_little_endian(g_string_set_size(out, at + size)->str + at, words, size);
}

static void put_name(GString *out, const char *name)
{
    g_string_append_len(out, name, (gssize)strlen(name) + 1);
}

static inline void put_head(GString *out, uint64_t format, const void *members, size_t size)
{
    g_string_set_size(out, sizeof format + size);
    copy_little_endian(out->str, &format, sizeof format);
    copy_little_endian(out->str + sizeof format, members, size);
}

BatchValue file_span_save(const FileSpan *span, Arena *arena)
{
    g_autoptr(GString) out = g_string_new(NULL);
    put_head(out, span->globbed || span->count == 0 ? LISTED_FILES : ONE_FILE, &span->range, sizeof span->range);
    for (size_t i = 0; span->globbed && i < span->count; i++) {
        put_words(out, &span->files[i].stamp, sizeof(uint64_t));
        put_words(out, &span->files[i].weight, sizeof(uint64_t));
        put_name(out, span->files[i].name);
    }
    return batch_bytes(arena_copy(arena, out->str, out->len), out->len);
}

BatchValue file_position_save(const FilePosition *position, bool globbed, GString *room)
{
    put_head(room, globbed ? LISTED_FILES : ONE_FILE, &position->current, sizeof position->current);
    if (globbed) {
        put_words(room, &position->done, sizeof position->done);
        put_name(room, position->name);
        g_string_append_len(room, position->folded_names.data, (gssize)position->folded_names.size);
    }
    return batch_bytes(room->str, room->len);
}

static bool take_words(BatchBytes *rest, void *words, size_t size)
{
    if (rest->size < size)
        return false;
    copy_little_endian(words, rest->data, size);
    *rest = (BatchBytes){rest->data + size, rest->size - size};
    return true;
}

static bool take_name(BatchBytes *rest, const char **name)
{
    size_t size = strnlen(rest->data, rest->size) + 1;
    if (size > rest->size)
        return false;
    *name = rest->data;
    *rest = (BatchBytes){rest->data + size, rest->size - size};
    return true;
}

/* Returns the format, or 0. */
static uint64_t take_head(const BatchValue *saved, BatchBytes *rest, void *members, size_t size, GError **error)
{
    uint64_t format = 0;
    *rest = saved->type == BATCH_BYTES ? (BatchBytes){saved->as.text, saved->length} : (BatchBytes){0};
    if (take_words(rest, &format, sizeof format) && take_words(rest, members, size) &&
        (format == LISTED_FILES || (format == ONE_FILE && rest->size == 0)))
        return format;
    return fail(error, "batch.config",
                "the step's checkpoint has format %" G_GUINT64_FORMAT
                ", and this reader knows %d and %d\nhint: Another "
                "reader or version wrote it. Resume with that one, or start afresh with --new.",
                format, ONE_FILE, LISTED_FILES);
}

bool fail_damaged_checkpoint(GError **error)
{
    return fail(error, "batch.io", "the reader's checkpoint is damaged\nhint: Start afresh with --new.");
}

static bool take_files(BatchBytes rest, Arena *arena, FileSpan *span)
{
    enum { SMALLEST_ENTRY = 2 * sizeof(uint64_t) + 1 };
    rest.data = arena_copy(arena, rest.data, rest.size);
    span->files = ARENA_NEW(arena, ListedFile, rest.size / SMALLEST_ENTRY + 1);
    for (ListedFile *file = span->files; rest.size > 0; file++, span->count++) {
        file->digest = 0;
        if (!take_words(&rest, &file->stamp, sizeof file->stamp) ||
            !take_words(&rest, &file->weight, sizeof file->weight) || !take_name(&rest, &file->name))
            return false;
    }
    return true;
}

bool file_span_load(const BatchValue *saved, const char *named, Arena *arena, FileSpan *span, GError **error)
{
    *span = (FileSpan){.planned = true};
    const InputRange *range = &span->range;
    BatchBytes rest;
    uint64_t format = take_head(saved, &rest, &span->range, sizeof span->range, error);
    if (!format)
        return false;
    span->globbed = format == LISTED_FILES;
    bool whole = take_files(rest, arena, span);
    if (format == ONE_FILE)
        span->files[span->count++] = (ListedFile){.name = named, .weight = 1};
    return (whole && range->start.offset <= MIN(span->count > 1 ? INPUT_END : range->end, BEYOND_ANY_FILE) &&
            range->entry.text <= range->start.offset && range->entry.stored <= BEYOND_ANY_FILE) ||
           fail_damaged_checkpoint(error);
}

bool file_position_load(const BatchValue *saved, const char *named, FilePosition *position, GError **error)
{
    *position = (FilePosition){.name = named};
    if (saved->type == BATCH_NULL)
        return true;
    BatchBytes *rest = &position->folded_names;
    uint64_t format = take_head(saved, rest, &position->current, sizeof position->current, error);
    if (!format)
        return false;
    bool whole = format == ONE_FILE ||
                 (take_words(rest, &position->done, sizeof position->done) && take_name(rest, &position->name));
    return (whole && MAX(position->current.size, position->done.first.size) <= BEYOND_ANY_FILE) ||
           fail_damaged_checkpoint(error);
}
