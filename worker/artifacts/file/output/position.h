/* position.h: what a checkpoint says about one partition's staged output. */
#pragma once
#include <glib.h>

#include "common/hash.h"
#include "common/value_type.h"

/* The start of the hidden file that one attempt wrote. Each block is hashed alone, so that a retry can go back to any
 * length by reading less than a block. */
typedef struct {
    uint64_t attempt;
    uint64_t length;
    uint64_t blocks_hash; /* of the hashes of its whole blocks */
    uint64_t rest_hash;   /* of the bytes after those */
} Segment;

typedef struct {
    Segment segment; /* its rest_hash is only filled in by segment_hasher_result() */
    Hasher rest;
} SegmentHasher;

/* Goes on from the end of `segment`, given the bytes after its last whole block. */
void segment_hasher_start(SegmentHasher *hasher, Segment segment, BatchBytes rest);
void segment_hasher_add(SegmentHasher *hasher, const char *data, size_t size);
Segment segment_hasher_result(const SegmentHasher *hasher);
bool segment_hasher_matches(const SegmentHasher *hasher, Segment segment);

typedef struct {
    uint32_t partition;
    uint64_t head_size;        /* the first segment begins with the file's head, in case it comes first in the file */
    const BatchSchema *fields; /* of the partition's first item, where the format follows them; else NULL */
    bool incomplete;           /* those fields were a guess, and an item that did not fit them was left out */
    BatchBytes tally;          /* for the trailer, or empty; it points into the value that was unpacked */
    uint64_t follows; /* the attempt whose segment, with all records before this partition's, begins the first; or 0 */
    GArray *segments; /* in order; none of them is empty */
} OutputPosition;

/* A null value has no segments. Clear the position whether or not this fails. */
bool output_position_unpack(const BatchValue *value, OutputPosition *position, GError **error);
void output_position_clear(OutputPosition *position);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OutputPosition, output_position_clear)

/* Replaces `packed` with the position and room for what changes with each chunk: a tally of the size that the position
 * gives, and one more segment. */
void output_position_pack(const OutputPosition *position, GString *packed);
char *output_position_tally_room(GString *packed);
BatchValue output_position_value(GString *packed, Segment last);
