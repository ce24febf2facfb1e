#include "worker/artifacts/file/output/properties.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/file/named_input_properties.h"
#include "worker/artifacts/file/reader/properties.h"

const BatchProperty json_reader_properties[] = {
    FILE_READER_PROPERTIES,
    {"columns", BATCH_PROPERTY_TEXT, false, NULL,
     "The keys to read, such as \"id:int, name, base:decimal\". By default, each value is an item as it is."},
    {"element", BATCH_PROPERTY_TEXT, false, NULL,
     "For an array that is wrapped in an object: its key, or several that lead to it, such as \"result.rows\"."},
    NAMED_INPUT_PROPERTIES,
    FILE_LINES_PROPERTIES,
    {0},
};

const BatchProperty json_writer_properties[] = {
    OUTPUT_PROPERTIES,
    {"columns", BATCH_PROPERTY_TEXT, false, NULL,
     "The keys to write, such as \"id:int, name, hired:date(%d.%m.%Y)\". By default, each item is written as it is."},
    {0},
};
