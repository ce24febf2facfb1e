/* All is done on bit masks. Processors differ only in how the mask of one byte value is made, so the rest is written
 * once and inlined into a version for each. */
#include "worker/artifacts/csv/scanner.h"

#include <glib.h>
#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "common/processor.h"

/* The bits of the block's bytes that are one of the two. */
typedef uint64_t (*Matcher)(const char *block, char byte, char other);

/* The dialect as the loop wants it. A mask of no bits turns a feature off without a branch. */
typedef struct {
    char delimiter, quote;
    uint64_t quoting, trimming;
    size_t delimiter_size, comment_size;
    const CsvDialect *dialect;
} Syntax;

INLINE Syntax syntax_of(const CsvDialect *dialect)
{
    size_t size = strlen(dialect->delimiter);
    return (Syntax){.delimiter = dialect->delimiter[size ? size - 1 : 0],
                    .quote = dialect->quote,

                    .quoting = dialect->quote ? UINT64_MAX : 0,
                    .trimming = dialect->trim ? UINT64_MAX : 0,
                    .delimiter_size = size,
                    .comment_size = strlen(dialect->comment),
                    .dialect = dialect};
}

/* The bytes that follow those of the mask. */
INLINE uint64_t after(uint64_t mask, uint64_t *carry)
{
    uint64_t shifted = mask << 1 | *carry;
    *carry = mask >> 63;
    return shifted;
}

/* From each odd bit up to, but without, the next. */
INLINE uint64_t between_pairs(uint64_t mask)
{
    mask ^= mask << 1;
    mask ^= mask << 2;
    mask ^= mask << 4;
    mask ^= mask << 8;
    mask ^= mask << 16;
    return mask ^ mask << 32;
}

/* Those bits of the mask at whose byte the word stands. */
static uint64_t keep_matching(uint64_t mask, const char *text, const char *word, size_t size)
{
    for (uint64_t left = mask; left; left &= left - 1) {
        const char *at = text + __builtin_ctzll(left);
        if (*at != *word || memcmp(at, word, size) != 0)
            mask ^= left & -left;
    }
    return mask;
}

/* Where a quote would open a field: after a boundary and any blanks. Adding carries a bit across a run of blanks. */
INLINE uint64_t field_starts(uint64_t boundaries, uint64_t blanks, CsvCarry *carry)
{
    uint64_t starts = boundaries << 1 | carry->may_open, carried;
    carry->may_open = __builtin_add_overflow(starts & blanks, blanks, &carried) | boundaries >> 63;
    return (starts | carried) & ~blanks;
}

typedef struct {
    uint64_t quotes; /* those that open or close */
    uint64_t quoted; /* from an opening quote up to its closing one */
    uint64_t commented;
} Quoting;

/* First takes every quote to open or close. Then, from left to right, strikes out each that would open in the middle
 * of a field, and all in a comment. Most blocks have neither. */
INLINE Quoting resolve_quotes(uint64_t quotes, uint64_t starts, uint64_t comment_starts, uint64_t line_ends,
                              const CsvCarry *carry)
{
    Quoting quoting = {.quotes = quotes};
    while (quoting.quotes | comment_starts) {
        quoting.quoted = between_pairs(quoting.quotes) ^ carry->quoted;
        uint64_t doubled = (quoting.quotes & ~quoting.quoted) << 1 | carry->after_closing;
        uint64_t strays = quoting.quotes & quoting.quoted & ~(starts | doubled);
        uint64_t comments = comment_starts & ~(quoting.quoted ^ quoting.quotes);
        uint64_t first = (strays | comments) & -(strays | comments);
        if (G_LIKELY(!first))
            return quoting;
        uint64_t struck = first;
        if (first & comments) {
            uint64_t later_ends = line_ends & -first;
            struck = (later_ends & -later_ends) - first;
            quoting.commented |= struck;
            comment_starts ^= first;
        }
        quoting.quotes &= ~struck;
    }
    quoting.quoted = carry->quoted;
    return quoting;
}

INLINE CsvBlock scan_block(Matcher match, const Syntax *syntax, const char *block, CsvCarry *carry)
{
    uint64_t crs = match(block, '\r', '\r'), lfs = match(block, '\n', '\n');
    uint64_t quotes = match(block, syntax->quote, syntax->quote) & syntax->quoting;
    uint64_t delimiters = match(block, syntax->delimiter, syntax->delimiter);
    uint64_t blanks = match(block, ' ', '\t');
    if (G_UNLIKELY(syntax->delimiter_size != 1))
        delimiters = syntax->delimiter_size == 0 ? blanks
                                                 : keep_matching(delimiters, block + 1 - syntax->delimiter_size,
                                                                 syntax->dialect->delimiter, syntax->delimiter_size);
    blanks &= syntax->trimming & ~delimiters;

    uint64_t comment_starts = 0;
    if (G_UNLIKELY(syntax->comment_size))
        comment_starts = carry->commented | keep_matching(after(crs | lfs, &carry->after_line_end), block,
                                                          syntax->dialect->comment, syntax->comment_size);
    uint64_t boundaries = delimiters | crs | lfs, starts = field_starts(boundaries, blanks, carry);
    Quoting quoting = resolve_quotes(quotes, starts, comment_starts, crs | lfs, carry);
    carry->quoted = -(quoting.quoted >> 63);
    carry->commented = quoting.commented >> 63;

    CsvBlock found = {.line_ends = crs | (lfs & ~after(crs, &carry->after_cr))};
    found.row_ends = found.line_ends & ~quoting.quoted;
    found.separators = found.row_ends | (delimiters & ~quoting.quoted);
    uint64_t after_closing = after(quoting.quotes & ~quoting.quoted, &carry->after_closing);
    uint64_t padding =
        (blanks & after(boundaries, &carry->after_boundary)) | (boundaries & after(blanks, &carry->after_blank));
    found.oddities = (found.line_ends & quoting.quoted) | (after_closing & ~boundaries) | (padding & ~quoting.quoted) |
                     (quoting.commented & comment_starts);
    return found;
}

/* Writes a fixed number of entries whether or not the mask has so many, since a loop of varying length is mispredicted.
 */
INLINE uint64_t list_some(uint32_t *list, uint32_t base, uint64_t mask, int count)
{
#pragma GCC unroll 12
    for (int i = 0; i < count; i++) {
        list[i] = base + (uint32_t)__builtin_ctzll(mask | UINT64_C(1) << 63);
        mask &= mask - 1;
    }
    return mask;
}

INLINE uint32_t *list_bits(uint32_t *list, uint32_t base, uint64_t mask, int usual)
{
    uint32_t *end = list + __builtin_popcountll(mask);
    mask = list_some(list, base, mask, usual);
    for (list += usual; mask; list += 4)
        mask = list_some(list, base, mask, 4);
    return end;
}

INLINE void scan_offsets(Matcher match, CsvScanner *scanner, const char *text, size_t blocks, CsvOffsets *offsets)
{
    const Syntax syntax = syntax_of(scanner->dialect);
    CsvCarry carry = scanner->carry;
    CsvOffsets lists = *offsets;
    for (size_t at = 0; at < blocks * CSV_BLOCK; at += CSV_BLOCK) {
        CsvBlock found = scan_block(match, &syntax, text + at, &carry);
        lists.separators = list_bits(lists.separators, (uint32_t)at, found.separators, 10);
        if (found.oddities)
            lists.oddities = list_bits(lists.oddities, (uint32_t)at, found.oddities, 4);
    }
    scanner->carry = carry;
    *offsets = lists;
}

INLINE uint64_t scan_lines(Matcher match, CsvScanner *scanner, const char *text, size_t blocks, CsvBlock *last)
{
    const Syntax syntax = syntax_of(scanner->dialect);
    CsvCarry carry = scanner->carry;
    uint64_t lines = 0;
    /* The last block is apart, so that the compiler can leave out of the loop all that only describes a block. */
    for (size_t i = 1; i < blocks; i++, text += CSV_BLOCK)
        lines += __builtin_popcountll(scan_block(match, &syntax, text, &carry).line_ends);
    *last = scan_block(match, &syntax, text, &carry);
    scanner->carry = carry;
    return lines + __builtin_popcountll(last->line_ends);
}

/* The compiler makes SSE2 or NEON of the comparison. Each byte then keeps its own bit, and a product sums them. */
static inline uint64_t match_portably(const char *block, char byte, char other)
{
    typedef uint8_t Bytes __attribute__((vector_size(16)));
    typedef uint64_t Words __attribute__((vector_size(16)));
    const Bytes bits = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const uint64_t summing = UINT64_C(0x0101010101010101);
    uint64_t mask = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < CSV_BLOCK; at += sizeof(Bytes)) {
        Bytes bytes;
        memcpy(&bytes, block + at, sizeof bytes);
        Words words = (Words)((Bytes)((bytes == (uint8_t)byte) | (bytes == (uint8_t)other)) & bits);
        mask |= (words[0] * summing >> 56 | words[1] * summing >> 56 << 8) << at;
    }
    return mask;
}

#ifdef __x86_64__
FOR_NEWER_PROCESSORS static inline uint64_t match_avx2(const char *block, char byte, char other)
{
    uint64_t mask = 0;
#pragma GCC unroll 2
    for (size_t at = 0; at < CSV_BLOCK; at += sizeof(__m256i)) {
        __m256i bytes = _mm256_loadu_si256((const void *)(block + at));
        __m256i found =
            _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte)) | _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(other));
        mask |= (uint64_t)(uint32_t)_mm256_movemask_epi8(found) << at;
    }
    return mask;
}

FOR_NEWER_PROCESSORS static void scan_offsets_avx2(CsvScanner *scanner, const char *text, size_t blocks,
                                                   CsvOffsets *offsets)
{
    scan_offsets(match_avx2, scanner, text, blocks, offsets);
}

FOR_NEWER_PROCESSORS static uint64_t scan_lines_avx2(CsvScanner *scanner, const char *text, size_t blocks,
                                                     CsvBlock *last)
{
    return scan_lines(match_avx2, scanner, text, blocks, last);
}
#endif

CsvScanner csv_scanner(const CsvDialect *dialect)
{
    return (CsvScanner){dialect, processor_is_newer(), {.after_line_end = 1, .after_boundary = 1, .may_open = 1}};
}

void csv_scan_offsets(CsvScanner *scanner, const char *text, size_t blocks, CsvOffsets *offsets)
{
#ifdef __x86_64__
    if (scanner->avx2) {
        scan_offsets_avx2(scanner, text, blocks, offsets);
        return;
    }
#endif
    scan_offsets(match_portably, scanner, text, blocks, offsets);
}

uint64_t csv_scan_lines(CsvScanner *scanner, const char *text, size_t blocks, CsvBlock *last)
{
#ifdef __x86_64__
    if (scanner->avx2)
        return scan_lines_avx2(scanner, text, blocks, last);
#endif
    return scan_lines(match_portably, scanner, text, blocks, last);
}
