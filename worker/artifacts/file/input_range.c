#include "worker/artifacts/file/input_range.h"

#include <string.h>

#include "common/error.h"

/* No file is this long, and sums of smaller offsets cannot overflow. */
#define BEYOND_ANY_FILE (UINT64_C(1) << 56)

G_STATIC_ASSERT(sizeof(InputPosition) <= sizeof(InputRange));

static void copy_little_endian(void *to, const void *from, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, (const char *)from + at, sizeof word);
        word = GUINT64_TO_LE(word);
        memcpy((char *)to + at, &word, sizeof word);
    }
}

static inline BatchValue save(uint64_t format, const void *members, size_t size, InputSaved *room)
{
    room->words[0] = GUINT64_TO_LE(format);
    copy_little_endian(room->words + 1, members, size);
    return batch_bytes(room->words, sizeof format + size);
}

static bool load(const BatchValue *saved, uint64_t format, void *members, size_t size, GError **error)
{
    uint64_t found = 0;
    if (saved->type == BATCH_BYTES && saved->length >= sizeof found)
        copy_little_endian(&found, saved->as.text, sizeof found);
    if (found != format || saved->length != sizeof found + size)
        return fail(error, "batch.config",
                    "the step's checkpoint has format %" G_GUINT64_FORMAT ", and this reader knows %" G_GUINT64_FORMAT
                    "\nhint: Another reader or version wrote it. Resume with that one, or start afresh with --new.",
                    found, format);
    copy_little_endian(members, saved->as.text + sizeof found, size);
    return true;
}

BatchValue input_range_save(const InputRange *range, InputSaved *room)
{
    return save(INPUT_RANGE_FORMAT, range, sizeof *range, room);
}

BatchValue input_position_save(const InputPosition *position, InputSaved *room)
{
    return save(INPUT_POSITION_FORMAT, position, sizeof *position, room);
}

bool input_fail_damaged(GError **error)
{
    return fail(error, "batch.io", "the reader's checkpoint is damaged\nhint: Start afresh with --new.");
}

bool input_range_load(const BatchValue *saved, InputRange *range, GError **error)
{
    if (!load(saved, INPUT_RANGE_FORMAT, range, sizeof *range, error))
        return false;
    return (range->start.offset <= MIN(range->end, BEYOND_ANY_FILE) && range->entry.text <= range->start.offset &&
            range->entry.stored <= BEYOND_ANY_FILE) ||
           input_fail_damaged(error);
}

bool input_position_load(const BatchValue *saved, InputPosition *position, GError **error)
{
    *position = (InputPosition){0};
    if (saved->type != BATCH_NULL && !load(saved, INPUT_POSITION_FORMAT, position, sizeof *position, error))
        return false;
    return position->size <= BEYOND_ANY_FILE || input_fail_damaged(error);
}
