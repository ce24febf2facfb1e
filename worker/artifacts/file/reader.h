/* reader.h: the reader that every file reader is. A format supplies only the top of a file, one record, and how to pass
 * over records. Globs, compression, encodings, positions, restarts and splitting are here. `../line/reader.c` is the
 * smallest format. Its properties begin with the rows of reader/properties.h. */
#pragma once
#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/columns.h"
#include "worker/artifacts/file/input/lines.h"
#include "worker/artifacts/rows/rows.h"

/* What a format finds at the top of one file. It comes zeroed. */
typedef struct {
    /* A hash of all that gives the records their meaning and is not in `columns`, such as a header. Records that were
     * committed under one layout are never continued under another. */
    uint64_t layout;
    bool document; /* the records are parts of one whole, such as a JSON array, and line ends mean nothing */
    const BatchSchema *fields; /* all that its records can have, if that is known */
    char *remark;              /* for the job's log, after the file's name; it is taken */
} FileTop;

/* One file is open at a time, always in the same Input. The functions are called in the order top, start, read...,
 * and may be called from top or from start again, for this file or another. */
typedef struct {
    void *self;
    void (*free)(void *self);
    const Columns *columns; /* those given, which all attempts must agree on; or NULL */

    /* Optional. Goes from the top of a file, which may be empty, to its first record. An error's message should begin
     * with its place: see input_fail_at(). */
    bool (*top)(void *self, Input *input, FileTop *top, GError **error);

    /* Optional. The input has been put at the first record, or where a call of read or skip_to once left it. */
    void (*start)(void *self, Input *input);

    /* Consumes one record, and nothing of the next: where it leaves `input->next` and `input->line` is the position.
     * The item comes zeroed. Set its line and raw text, on an error too, and its value, which may point into the
     * window, into input_alloc() or into chunk memory. A stream that is cut or damaged is BATCH_READ_FAILED with
     * batch.io. */
    BatchRead (*read)(void *self, Input *input, BatchContext *ctx, BatchItem *item, GError **error);

    /* Optional. As a BatchReader's. */
    size_t (*read_many)(void *self, BatchContext *ctx, BatchItem *items, size_t count);

    /* For a format whose records are not just lines. As InputFormat's, and without start. */
    bool (*skip_to)(const void *self, Input *input, uint64_t offset, GError **error);

    /* The window holds the bytes as stored, once decompressed: neither decoded nor checked. input_file_encoding() names
     * their encoding, and input_next_line() knows its line ends, unless it is UTF-16 or UTF-32. */
    bool stored_bytes;

    /* With stored_bytes: each record has this many, and no line end. It counts as a line, for the helpers in
     * input/lines.h too. */
    size_t record_length;

    /* Besides white space, the characters of a line that `skip-last-lines` should take for blank; or NULL. */
    const char *blank;
} FileFormat;

/* For an artifact's create, whose result this is. It reads the properties `file`, `encoding`, `allow-empty` and
 * `skip-last-lines`, declares the source, and takes the format's `self` even if it fails. */
void *file_reader_new(BatchContext *ctx, const FileFormat *format);

/* For the artifact's `destroy` and `reader`. */
#define file_reader_free rows_free
#define file_reader rows_splitting_reader
