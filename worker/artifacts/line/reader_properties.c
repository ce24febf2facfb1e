#include "worker/artifacts/file/reader/properties.h"

#include "worker/artifacts/catalog.h"

const BatchProperty line_reader_properties[] = {
    FILE_READER_PROPERTIES,
    FILE_LINES_PROPERTIES,
    {"keep-blank-lines", BATCH_PROPERTY_BOOL, false, "false",
     "Whether a line of nothing but white space is an item too. If not, it is passed over and counted in the log."},
    {0},
};
