/* blocks.h: writing a file, and reading it back, in large blocks that a background thread moves.
 *
 * Whole blocks bypass the page cache where the file system allows it. They have to reach the disk anyway, and filling
 * the cache first can cost more than computing them did. Functions that fail set errno. */
#pragma once
#include <aio.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/value_type.h"

enum { OUTPUT_BLOCK_SIZE = 1 << 20, BLOCKS_IN_USE = 2 };

typedef struct {
    char *data;
    struct aiocb request;
    bool busy;
} Block;

/* All zeros is closed. */
typedef struct {
    bool open, direct;
    int fd;
    Block blocks[BLOCKS_IN_USE];
} BlockFile;

/* Closes the descriptor, and drops what is not flushed. */
void block_file_close(BlockFile *file);

typedef struct {
    BlockFile file;
    uint64_t length;  /* of all that was added */
    uint64_t flushed; /* how much of that has been handed to the system */
} BlockWriter;

/* Takes the descriptor, even if it fails, and cuts the file to `length`. */
bool block_writer_open(BlockWriter *writer, int fd, uint64_t length);
bool block_writer_add(BlockWriter *writer, const char *data, size_t size);
bool block_writer_flush(BlockWriter *writer);

/* The bytes after the last whole block. */
BatchBytes block_writer_rest(const BlockWriter *writer);

typedef struct {
    BlockFile file;
    uint64_t length;
    uint64_t requested, delivered; /* in blocks */
} BlockReader;

/* Takes the descriptor, to read the file's first `length` bytes. */
void block_reader_open(BlockReader *reader, int fd, uint64_t length);

/* Lends the next block, which is empty at the end. A file that is too short fails with ENODATA. */
bool block_reader_next(BlockReader *reader, BatchBytes *block);
