/* Whether a line end is inside quotes depends on all before it, so a cut is found by scanning up to it. */
#include "worker/artifacts/csv/splitter.h"

/* Of a block at `next`. */
static void pass_lines(Input *input, const CsvBlock *block, size_t size, const char *next)
{
    uint64_t passed = size < CSV_BLOCK ? (UINT64_C(1) << size) - 1 : UINT64_MAX;
    input->line += __builtin_popcountll(block->line_ends & passed);
    input->next = next;
}

/* Scans one block, and stops in it if a row starts there that is at least `distance` ahead. */
static bool stop_in_block(CsvScanner *scanner, Input *input, uint64_t distance)
{
    CsvBlock block;
    csv_scan_lines(scanner, input->next, 1, &block);
    size_t size = MIN(CSV_BLOCK, input->end - input->next);
    for (uint64_t ends = block.row_ends; ends && (size_t)__builtin_ctzll(ends) < size; ends &= ends - 1) {
        size_t at = __builtin_ctzll(ends);
        const char *row = after_line_end(input, input->next + at);
        if ((uint64_t)(row - input->next) >= distance) {
            pass_lines(input, &block, at + 1, row);
            return true;
        }
    }
    pass_lines(input, &block, size, input->next + size);
    return false;
}

bool csv_skip_to(const CsvDialect *dialect, Input *input, uint64_t offset, GError **error)
{
    if (offset <= input_place(input).offset)
        return true;
    CsvScanner scanner = csv_scanner(dialect);
    /* The scanner looks into the block after the one that it scans. */
    while (input_want(input, 2 * (size_t)CSV_BLOCK, error)) {
        if (input->next == input->end)
            return true;
        uint64_t distance = offset - MIN(offset, input_place(input).offset);
        size_t blocks = MIN(distance, (size_t)(input->end - input->next)) / CSV_BLOCK;
        if (blocks > 1) {
            CsvBlock last;
            input->line += csv_scan_lines(&scanner, input->next, blocks - 1, &last);
            input->next += (blocks - 1) * CSV_BLOCK;
        } else if (stop_in_block(&scanner, input, distance)) {
            return true;
        }
    }
    return false;
}
