/* input_range.h: a part of a file, and how far a reader has come in it, as they are saved. */
#pragma once
#include "common/value_type.h"
#include "worker/artifacts/file/input_file.h"

#define INPUT_END UINT64_MAX

typedef struct {
    uint64_t offset;
    uint64_t line; /* from 1 */
} InputPlace;

/* A hash of the first bytes of a range, by which its start is found again in a changed file. */
typedef struct {
    uint64_t size, hash;
} InputAnchor;

enum { INPUT_ANCHORS = 4 };

/* Both are saved as their format number and then their members, each a little-endian word of 64 bits. */
typedef struct {
    InputPlace start;
    uint64_t end;                       /* INPUT_END for the last range */
    uint64_t stamp;                     /* of the file and its layout, when it was divided */
    InputAnchor anchors[INPUT_ANCHORS]; /* the widest first, which tells places apart where lines repeat */
    InputEntry entry;                   /* at or before the start */
} InputRange;

/* It counts from the range's start, so it stays true when the range moves. All zeros is the start. */
typedef struct {
    uint64_t size, lines;
    uint64_t hash;   /* of those `size` bytes */
    uint64_t layout; /* a hash of all else that gave them their meaning, such as the header */
    uint64_t blank_rows;
} InputPosition;

typedef struct {
    uint64_t words[1 + sizeof(InputRange) / sizeof(uint64_t)];
} InputSaved;

enum { INPUT_RANGE_FORMAT = 1, INPUT_POSITION_FORMAT = 1 };

/* The value points into `room`. */
BatchValue input_range_save(const InputRange *range, InputSaved *room);
BatchValue input_position_save(const InputPosition *position, InputSaved *room);

/* Both refuse a format that they don't know, and numbers that no file could give. A null position is the start. */
bool input_range_load(const BatchValue *saved, InputRange *range, GError **error);
bool input_position_load(const BatchValue *saved, InputPosition *position, GError **error);

bool input_fail_damaged(GError **error);
