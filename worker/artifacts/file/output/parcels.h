/* parcels.h: the segment of a compressed output. It is a row of parcels, each a label and a compressed piece.
 *
 * A position can't wait for the compressor, so it gives only the length of the text. A parcel ends wherever a saved
 * position can, and its label carries the hash. Functions that fail set errno. */
#pragma once
#include <stdio.h>

#include "worker/artifacts/file/output/compressor.h"
#include "worker/artifacts/file/output/segment.h"

enum { PARCEL_TEXT_SIZE = 1 << 20 };

typedef struct ParcelWriter ParcelWriter;

/* Borrows both. It must last as long as the attempt, since it remembers where a retry can go back to. */
ParcelWriter *parcel_writer_new(SegmentWriter *segment, Compressor *compressor);
void parcel_writer_free(ParcelWriter *parcels);

/* Goes back to the text's length in `start`, and replaces that with the segment to open. */
bool parcel_writer_rewind(ParcelWriter *parcels, Segment *start);

bool parcel_writer_add(ParcelWriter *parcels, const char *text, size_t size);

/* The segment for a position. */
Segment parcel_writer_mark(ParcelWriter *parcels);

/* Hands the segment all that the positions so far name. */
bool parcel_writer_flush(ParcelWriter *parcels);

/* The file's head is a parcel by itself, so that the join can leave it out. */
bool parcel_writer_add_head(ParcelWriter *parcels, const char *text, size_t size);

typedef struct {
    FILE *file;
    uint64_t attempt;
    uint64_t length; /* of the text so far */
    GString *parcel;
} ParcelReader;

/* Takes the file. */
void parcel_reader_open(ParcelReader *reader, FILE *file, uint64_t attempt);
void parcel_reader_clear(ParcelReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ParcelReader, parcel_reader_clear)

/* Lends the next piece. One that is missing or changed fails with ENODATA. */
bool parcel_reader_next(ParcelReader *reader, BatchBytes *piece, TextCheck *check);
