/* range.h: a part of a file, and how far a reader has come in it. */
#pragma once
#include "common/value_type.h"
#include "worker/artifacts/file/input/file.h"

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

/* This and InputPosition are saved member by member: see reader/saved.h. */
typedef struct {
    InputPlace start;
    uint64_t end;                       /* INPUT_END if it is the file's */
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
