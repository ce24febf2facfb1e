/* file.h: a stored file as a run of UTF-8 text. Offsets count bytes of that text, after any byte order mark. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/file/encoding.h"

typedef struct InputFile InputFile;

/* A place where decoding can begin. */
typedef struct {
    uint64_t stored, text;
} InputEntry;

/* How files are to be read. */
typedef struct {
    BatchContext *ctx;        /* of the reader */
    const char *encoding;     /* UTF-8 if NULL; a byte order mark overrules it */
    bool stored_bytes;        /* the text is not decoded */
    size_t record_length;     /* of each line, which then has no line end; or 0 */
    uint64_t skip_last_lines; /* the text ends before them */
    const char *blank;        /* what else than white space a blank line after them may hold; or NULL */
} InputReading;

/* The bytes for these, in a file's text. They are ASCII's, unless that is undecoded EBCDIC. CR is the same in both. */
typedef struct {
    char feed, next_line, space;
} LineEnds;

/* Both are lent. */
InputFile *input_file_open(const char *name, const InputReading *reading, GError **error);
void input_file_free(InputFile *file);

/* Decodes from that encoding instead, unless the job or a byte order mark has named one. Fails with batch.config. */
bool input_file_suggest_encoding(InputFile *file, const char *encoding, GError **error);

/* Gives fewer bytes than `size` only at the end. What the encoding does not define comes out as bytes that are not
 * UTF-8. Fails if the file has changed since it was opened. */
bool input_file_read(InputFile *file, uint64_t offset, char *room, size_t size, size_t *got, GError **error);

/* Fails if the file is compressed, and cut or damaged anywhere. */
bool input_file_check(InputFile *file, GError **error);

/* Stands for the file's size and time of change. */
uint64_t input_file_stamp(const InputFile *file);

const char *input_file_encoding(const InputFile *file);
LineEnds input_file_line_ends(const InputFile *file);

/* Of the text: exact for UTF-8 that is not compressed or is checked, and otherwise judged by what has been read. */
uint64_t input_file_size(const InputFile *file);

/* Whether the middle of the text can be reached without decoding all before it. */
bool input_file_splittable(const InputFile *file);

/* With the entry that one process has found, another can go straight to that offset. */
InputEntry input_file_entry_before(const InputFile *file, uint64_t offset);
void input_file_add_entry(InputFile *file, InputEntry entry);
