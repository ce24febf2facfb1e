/* A packed position is little-endian 64-bit words: the header's, then the fields' names, each ending in a NUL, and then
 * four words for each segment. An output with a trailer has format 2: the tally's size and the tally follow the header.
 */
#include "worker/artifacts/file/output_position.h"

#include <string.h>

#include "common/error.h"
#include "worker/artifacts/file/output_blocks.h"

enum { FORMAT_PLAIN = 1, FORMAT_WITH_TALLY = 2 };
enum { WORD_FORMAT, WORD_PARTITION, WORD_HEAD_SIZE, WORD_HAS_FIELDS, WORD_NAMES_SIZE, HEADER_WORDS };

void segment_hasher_start(SegmentHasher *hasher, Segment segment, BatchBytes rest)
{
    hasher->segment = segment;
    hasher_reset(&hasher->rest);
    hasher_add(&hasher->rest, rest.data, rest.size);
}

void segment_hasher_add(SegmentHasher *hasher, const char *data, size_t size)
{
    Segment *segment = &hasher->segment;
    while (size > 0) {
        size_t taken = MIN(size, OUTPUT_BLOCK_SIZE - segment->length % OUTPUT_BLOCK_SIZE);
        hasher_add(&hasher->rest, data, taken);
        data += taken;
        size -= taken;
        segment->length += taken;
        if (segment->length % OUTPUT_BLOCK_SIZE == 0) {
            uint64_t pair[] = {GUINT64_TO_LE(segment->blocks_hash), GUINT64_TO_LE(hasher_digest(&hasher->rest))};
            segment->blocks_hash = hash_bytes(pair, sizeof pair);
            hasher_reset(&hasher->rest);
        }
    }
}

Segment segment_hasher_result(const SegmentHasher *hasher)
{
    Segment segment = hasher->segment;
    segment.rest_hash = hasher_digest(&hasher->rest);
    return segment;
}

bool segment_hasher_matches(const SegmentHasher *hasher, Segment segment)
{
    Segment found = segment_hasher_result(hasher);
    return found.length == segment.length && found.blocks_hash == segment.blocks_hash &&
           found.rest_hash == segment.rest_hash;
}

/* To or from little-endian. */
static Segment segment_swap(Segment segment)
{
    return (Segment){GUINT64_TO_LE(segment.attempt), GUINT64_TO_LE(segment.length), GUINT64_TO_LE(segment.blocks_hash),
                     GUINT64_TO_LE(segment.rest_hash)};
}

static const BatchSchema *unpack_fields(const char *names, size_t size)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    for (const char *name = names; name < names + size; name += strlen(name) + 1)
        g_ptr_array_add(list, (char *)name);
    return batch_schema((const char *const *)list->pdata, list->len);
}

static bool unpack_tally(const char **at, const char *end, BatchBytes *tally)
{
    uint64_t size;
    if ((size_t)(end - *at) < sizeof size)
        return false;
    memcpy(&size, *at, sizeof size);
    *tally = (BatchBytes){*at + sizeof size, GUINT64_FROM_LE(size)};
    if (tally->size > (size_t)(end - tally->data))
        return false;
    *at = tally->data + tally->size;
    return true;
}

static bool fail_damaged(GError **error)
{
    return fail(error, "batch.io", "the checkpoint is damaged, or is not that of a file writer");
}

bool output_position_unpack(const BatchValue *value, OutputPosition *position, GError **error)
{
    *position = (OutputPosition){.segments = g_array_new(false, false, sizeof(Segment))};
    if (value->type == BATCH_NULL)
        return true;
    uint64_t header[HEADER_WORDS];
    if (value->type != BATCH_BYTES || value->length < sizeof header)
        return fail_damaged(error);
    memcpy(header, value->as.text, sizeof header);
    uint64_t format = GUINT64_FROM_LE(header[WORD_FORMAT]);
    if (format != FORMAT_PLAIN && format != FORMAT_WITH_TALLY)
        return fail(error, "batch.io",
                    "the output's checkpoint has format %" G_GUINT64_FORMAT ", but this version reads up to %d", format,
                    FORMAT_WITH_TALLY);

    const char *names = value->as.text + sizeof header, *end = value->as.text + value->length;
    if (format == FORMAT_WITH_TALLY && !unpack_tally(&names, end, &position->tally))
        return fail_damaged(error);
    size_t left = (size_t)(end - names), names_size = GUINT64_FROM_LE(header[WORD_NAMES_SIZE]);
    if (names_size > left || (left - names_size) % sizeof(Segment) != 0 || (names_size > 0 && names[names_size - 1]))
        return fail_damaged(error);
    position->partition = (uint32_t)GUINT64_FROM_LE(header[WORD_PARTITION]);
    position->head_size = GUINT64_FROM_LE(header[WORD_HEAD_SIZE]);
    position->fields = header[WORD_HAS_FIELDS] ? unpack_fields(names, names_size) : NULL;
    for (const char *at = names + names_size; at < end; at += sizeof(Segment)) {
        Segment segment;
        memcpy(&segment, at, sizeof segment);
        segment = segment_swap(segment);
        g_array_append_val(position->segments, segment);
    }
    return true;
}

void output_position_clear(OutputPosition *position)
{
    if (position->segments)
        g_array_unref(position->segments);
    *position = (OutputPosition){0};
}

void output_position_pack(const OutputPosition *position, GString *packed)
{
    uint64_t header[HEADER_WORDS] = {
        [WORD_FORMAT] = GUINT64_TO_LE(position->tally.size > 0 ? FORMAT_WITH_TALLY : FORMAT_PLAIN),
        [WORD_PARTITION] = GUINT64_TO_LE(position->partition),
        [WORD_HEAD_SIZE] = GUINT64_TO_LE(position->head_size),
        [WORD_HAS_FIELDS] = GUINT64_TO_LE(position->fields != NULL),
    };
    g_string_set_size(packed, sizeof header);
    if (position->tally.size > 0) {
        uint64_t size = GUINT64_TO_LE(position->tally.size);
        g_string_append_len(packed, (const char *)&size, sizeof size);
        g_string_set_size(packed, packed->len + position->tally.size);
    }
    size_t names_start = packed->len;
    for (size_t i = 0; position->fields && i < position->fields->count; i++)
        g_string_append_c(g_string_append(packed, position->fields->names[i]), '\0');
    header[WORD_NAMES_SIZE] = GUINT64_TO_LE(packed->len - names_start);
    memcpy(packed->str, header, sizeof header);

    for (size_t i = 0; i < position->segments->len; i++) {
        Segment segment = segment_swap(g_array_index(position->segments, Segment, i));
        g_string_append_len(packed, (const char *)&segment, sizeof segment);
    }
    g_string_set_size(packed, packed->len + sizeof(Segment));
}

char *output_position_tally_room(GString *packed)
{
    return packed->str + (HEADER_WORDS + 1) * sizeof(uint64_t);
}

BatchValue output_position_value(GString *packed, Segment last)
{
    Segment swapped = segment_swap(last);
    size_t before = packed->len - sizeof swapped;
    memcpy(packed->str + before, &swapped, sizeof swapped);
    return batch_bytes(packed->str, last.length > 0 ? packed->len : before);
}
