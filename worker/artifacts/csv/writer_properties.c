#include "worker/artifacts/catalog.h"
#include "worker/artifacts/file/output/properties.h"

const BatchProperty csv_writer_properties[] = {
    OUTPUT_FILE_PROPERTY,
    {"columns", BATCH_PROPERTY_TEXT, false, NULL,
     "The fields to write, such as \"id:int, name, hired:date(%d.%m.%Y)\". By default, those of the first item."},
    {"header", BATCH_PROPERTY_BOOL, false, "true", "Whether the first line names the columns."},
    {"delimiter", BATCH_PROPERTY_TEXT, false, ",", "The character between fields, or \"tab\"."},
    OUTPUT_ENCODING_PROPERTY,
    {"dialect", BATCH_PROPERTY_TEXT, false, "plain",
     "\"excel\" adds a BOM, ends lines with CRLF, and keeps text from running as a formula."},
    OUTPUT_TRAILER_PROPERTY,
    {0},
};
