/* properties.h: rows for the table of properties of every file writer. staged_output_new() reads them. */
#pragma once
#include "worker/artifacts/batchyard.h"

// clang-format off
#define OUTPUT_FILE_PROPERTY                                                                                           \
    {"file", BATCH_PROPERTY_PATH, true, NULL,                                                                          \
     "The file to write. It appears, or is replaced, when the step completes. A .gz or .zst name compresses it."}

#define OUTPUT_ENCODING_PROPERTY                                                                                       \
    {"encoding", BATCH_PROPERTY_TEXT, false, "UTF-8", "The file's encoding, as iconv names it."}

#define OUTPUT_TRAILER_PROPERTY                                                                                        \
    {"trailer", BATCH_PROPERTY_TEXT, false, NULL,                                                                      \
     "A last line, in which {count} and {sum.COLUMN} stand for what was written. {count:9} pads to nine digits."}

/* For a format that calls output_line_end(). */
#define OUTPUT_LINE_END_PROPERTY                                                                                       \
    {"line-end", BATCH_PROPERTY_TEXT, false, "LF", "What ends each line: LF, CRLF, or NL for a mainframe's."}

#define OUTPUT_PROPERTIES OUTPUT_FILE_PROPERTY, OUTPUT_ENCODING_PROPERTY, OUTPUT_TRAILER_PROPERTY
// clang-format on
