/* scanner.h: finds the delimiters and line ends that stand outside quotes, 64 bytes at a time. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CSV_BLOCK = 64, CSV_COMMENT_ROOM = 33 };

/* All that decides where rows and fields end. Unused bytes are zero, so that it can be hashed. */
typedef struct {
    char delimiter[5]; /* one character; empty for any run of spaces and tabs */
    char quote;        /* 0 for none */
    bool trim;         /* and so a quote may open a field after spaces */
    char comment[CSV_COMMENT_ROOM];
} CsvDialect;

/* What one block leaves to the next. Each member is 0 or 1, but for `quoted`, which is no bits or all. */
typedef struct {
    uint64_t quoted, commented;
    uint64_t after_cr, after_line_end, after_boundary, after_closing, after_blank, may_open;
} CsvCarry;

typedef struct {
    const CsvDialect *dialect;
    bool avx2;
    CsvCarry carry;
} CsvScanner;

/* One bit for each byte of a block. A CRLF is marked at its CR, and a delimiter at its last byte. */
typedef struct {
    uint64_t line_ends; /* in quotes too */
    uint64_t row_ends;
    uint64_t separators; /* the row ends and the delimiters */
    /* A row with none of these is one line, whose fields are bare or just enclosed in quotes, with nothing to trim. */
    uint64_t oddities;
} CsvBlock;

/* Offsets into the text. Each list needs room for one entry a byte, and a block more. */
typedef struct {
    uint32_t *separators, *oddities;
} CsvOffsets;

/* For text that begins with a row. The dialect is lent. */
CsvScanner csv_scanner(const CsvDialect *dialect);

/* Both go on from the scanner's last block. They look at up to 3 bytes before the text and a block after it. */

/* Appends to the lists, moving their pointers. */
void csv_scan_offsets(CsvScanner *scanner, const char *text, size_t blocks, CsvOffsets *offsets);

/* Returns how many line ends there are, and describes the last block, of at least one. */
uint64_t csv_scan_lines(CsvScanner *scanner, const char *text, size_t blocks, CsvBlock *last);
