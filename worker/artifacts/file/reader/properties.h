/* properties.h: the rows that file readers have in common in their tables of properties. */
#pragma once
#include "worker/artifacts/rows/properties.h"

/* clang-format off */
#define FILE_READER_PROPERTIES \
    {"file", BATCH_PROPERTY_PATH, true, NULL, \
     "The file to read, or a glob for several, which are read in name order. A .gz or .zst file is decompressed."}, \
    {"allow-empty", BATCH_PROPERTY_BOOL, false, "false", \
     "Whether it is no error, but an input with no rows, if no file matches."}, \
    {"encoding", BATCH_PROPERTY_TEXT, false, NULL, \
     "The file's encoding, as iconv names it. By default UTF-8, or what the file itself says."}, \
    ROWS_PROPERTIES

/* For formats whose records are lines. The format's top passes over the first ones: see input_pass_lines(). */
#define FILE_LINES_PROPERTIES \
    {"skip-lines", BATCH_PROPERTY_COUNT, false, "0", "How many lines at the top of each file to pass over."}, \
    {"skip-last-lines", BATCH_PROPERTY_COUNT, false, "0", \
     "How many lines at the end of each file to pass over, such as a total. Blank lines after them don't count."}
/* clang-format on */
