#include "worker/artifacts/file/output/properties.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/file/named_input_properties.h"
#include "worker/artifacts/file/reader/properties.h"

const BatchProperty xml_reader_properties[] = {
    FILE_READER_PROPERTIES,
    {"element", BATCH_PROPERTY_TEXT, false, NULL,
     "The name of the elements that are records, at any depth. By default, the root's children are."},
    {"columns", BATCH_PROPERTY_TEXT, false, NULL,
     "The children and attributes to read, such as \"id:int, name, base:decimal\". By default, all of them as text."},
    {"root", BATCH_PROPERTY_TEXT, false, NULL, "The name that the outermost element must have. By default, any."},
    NAMED_INPUT_PROPERTIES,
    {0},
};

const BatchProperty xml_writer_properties[] = {
    OUTPUT_PROPERTIES,
    {"element", BATCH_PROPERTY_TEXT, false, "item", "The name of each item's element."},
    {"columns", BATCH_PROPERTY_TEXT, false, NULL,
     "The children to write, such as \"id:int, name, hired:date(%d.%m.%Y)\". By default, all of each item's fields."},
    {"root", BATCH_PROPERTY_TEXT, false, "items", "The name of the outermost element."},
    {0},
};
