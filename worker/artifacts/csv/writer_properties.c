#include "worker/artifacts/catalog.h"

const BatchProperty csv_writer_properties[] = {
    {"file", BATCH_PROPERTY_PATH, true, NULL,
     "The file to write. It appears, or is replaced, when the step completes."},
    {"columns", BATCH_PROPERTY_TEXT, false, NULL,
     "The fields to write, such as \"id:int, name, hired:date(%d.%m.%Y)\". By default, those of the first item."},
    {"header", BATCH_PROPERTY_BOOL, false, "true", "Whether the first line names the columns."},
    {"delimiter", BATCH_PROPERTY_TEXT, false, ",", "The character between fields, or \"tab\"."},
    {"encoding", BATCH_PROPERTY_TEXT, false, "UTF-8", "The file's encoding, as iconv names it."},
    {"dialect", BATCH_PROPERTY_TEXT, false, "plain",
     "\"excel\" adds a BOM, ends lines with CRLF, and keeps text from running as a formula."},
    {0},
};
