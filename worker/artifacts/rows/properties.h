/* properties.h: the rows that every built-in reader has in its table of properties. */
#pragma once

// clang-format off
#define ROWS_PROPERTIES \
    {"start", BATCH_PROPERTY_COUNT, false, "0", "The number of the first record to read, counting from 0."}, \
    {"end", BATCH_PROPERTY_COUNT, false, NULL, "The number of the first record not to read."}, \
    {"group-by", BATCH_PROPERTY_TEXT, false, NULL, \
     "Columns. An item is then the list of consecutive rows that agree in them."}, \
    {"sum", BATCH_PROPERTY_TEXT, false, NULL, "Columns to add up in step.totals, across partitions and restarts."}
// clang-format on
