/* saved.h: a reader's range and position, as they are saved.
 *
 * Each is its format number and then the members of its structs, as little-endian words of 64 bits. Format 1, for a
 * file that is named outright, has only an InputRange or an InputPosition. Format 2 has the rest of what follows too.
 */
#pragma once
#include "common/value_type.h"
#include "worker/artifacts/file/input/list.h"
#include "worker/artifacts/file/input/range.h"

/* Consecutive files of a list, or none. */
typedef struct {
    ListedFile *files;
    size_t count;
    bool globbed;
    bool planned;     /* by a split; if not, the files are read whole, as they are by then */
    InputRange range; /* its start is in the first file, and its end in the last */
} FileSpan;

/* Stands for the files that are done, in the same few bytes however many they are. */
typedef struct {
    uint64_t count;
    uint64_t names;              /* the sum of their names' hashes */
    uint64_t contents, weighted; /* the sum of their digests; and of each times its number, from 1 */
    InputPosition first;         /* at the end of the first, which another partition may share */
} TrailSums;

typedef struct {
    TrailSums done;
    InputPosition current;
    const char *name;        /* of the current file */
    BatchBytes folded_names; /* those of the done files, laid over each other by XOR */
} FilePosition;

/* The value is in the arena. */
BatchValue file_span_save(const FileSpan *span, Arena *arena);

/* The value points into `room`. */
BatchValue file_position_save(const FilePosition *position, bool globbed, GString *room);

/* Both refuse a format that they don't know, and numbers that no file could give. Format 1 is about the file `named`.
 */

/* The span's files are in the arena. */
bool file_span_load(const BatchValue *saved, const char *named, Arena *arena, FileSpan *span, GError **error);

/* Null is the start. The position points into the value. */
bool file_position_load(const BatchValue *saved, const char *named, FilePosition *position, GError **error);

bool fail_damaged_checkpoint(GError **error);
