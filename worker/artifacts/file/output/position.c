/* A packed position is little-endian 64-bit words: the header's, then the fields' names, each ending in a NUL, and then
 * four words for each segment. Formats 2 and 3 have longer headers, which the tally follows. Each is used only where
 * needed. */
#include "worker/artifacts/file/output/position.h"

#include <string.h>

#include "common/error.h"
#include "worker/artifacts/file/output/blocks.h"

enum { FORMAT_SHORT = 1, FORMAT_LONG = 2, FORMAT_RELAYED = 3 };
enum { WORD_FORMAT, WORD_PARTITION, WORD_HEAD_SIZE, WORD_HAS_FIELDS, WORD_NAMES_SIZE, SHORT_WORDS };
enum { WORD_INCOMPLETE = SHORT_WORDS, WORD_TALLY_SIZE, LONG_WORDS };
enum { WORD_FOLLOWS = LONG_WORDS, RELAYED_WORDS };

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

static size_t header_size(uint64_t format)
{
    static const size_t words[] = {
        [FORMAT_SHORT] = SHORT_WORDS, [FORMAT_LONG] = LONG_WORDS, [FORMAT_RELAYED] = RELAYED_WORDS};
    return words[format] * sizeof(uint64_t);
}

static uint64_t format_of(const char *packed)
{
    uint64_t format;
    memcpy(&format, packed, sizeof format);
    return GUINT64_FROM_LE(format);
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
    uint64_t header[RELAYED_WORDS] = {0};
    if (value->type != BATCH_BYTES || value->length < header_size(FORMAT_SHORT))
        return fail_damaged(error);
    uint64_t format = format_of(value->as.text);
    if (format < FORMAT_SHORT || format > FORMAT_RELAYED)
        return fail(error, "batch.io",
                    "the output's checkpoint has format %" G_GUINT64_FORMAT ", but this version reads up to %d", format,
                    FORMAT_RELAYED);

    memcpy(header, value->as.text, MIN(header_size(format), value->length));
    size_t tally_size = GUINT64_FROM_LE(header[WORD_TALLY_SIZE]);
    if (header_size(format) > value->length || tally_size > value->length - header_size(format))
        return fail_damaged(error);
    position->tally = (BatchBytes){value->as.text + header_size(format), tally_size};
    position->incomplete = header[WORD_INCOMPLETE] != 0;
    position->follows = GUINT64_FROM_LE(header[WORD_FOLLOWS]);

    const char *names = position->tally.data + tally_size, *end = value->as.text + value->length;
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
    uint64_t format = position->follows                                  ? FORMAT_RELAYED
                      : position->tally.size > 0 || position->incomplete ? FORMAT_LONG
                                                                         : FORMAT_SHORT;
    uint64_t header[RELAYED_WORDS] = {
        [WORD_FOLLOWS] = GUINT64_TO_LE(position->follows),
        [WORD_FORMAT] = GUINT64_TO_LE(format),
        [WORD_PARTITION] = GUINT64_TO_LE(position->partition),
        [WORD_HEAD_SIZE] = GUINT64_TO_LE(position->head_size),
        [WORD_HAS_FIELDS] = GUINT64_TO_LE(position->fields != NULL),
        [WORD_INCOMPLETE] = GUINT64_TO_LE(position->incomplete),
        [WORD_TALLY_SIZE] = GUINT64_TO_LE(position->tally.size),
    };
    size_t names_start = g_string_set_size(packed, header_size(format) + position->tally.size)->len;
    for (size_t i = 0; position->fields && i < position->fields->count; i++)
        g_string_append_c(g_string_append(packed, position->fields->names[i]), '\0');
    header[WORD_NAMES_SIZE] = GUINT64_TO_LE(packed->len - names_start);
    memcpy(packed->str, header, header_size(format));

    for (size_t i = 0; i < position->segments->len; i++) {
        Segment segment = segment_swap(g_array_index(position->segments, Segment, i));
        g_string_append_len(packed, (const char *)&segment, sizeof segment);
    }
    g_string_set_size(packed, packed->len + sizeof(Segment));
}

char *output_position_tally_room(GString *packed)
{
    return packed->str + header_size(format_of(packed->str));
}

BatchValue output_position_value(GString *packed, Segment last)
{
    Segment swapped = segment_swap(last);
    size_t before = packed->len - sizeof swapped;
    memcpy(packed->str + before, &swapped, sizeof swapped);
    return batch_bytes(packed->str, last.length > 0 ? packed->len : before);
}
