#include "worker/artifacts/file/reader/properties.h"

#include "worker/artifacts/catalog.h"

const BatchProperty csv_reader_properties[] = {
    FILE_READER_PROPERTIES,
    {"columns", BATCH_PROPERTY_TEXT, false, NULL,
     "The columns to read, such as \"id:int, name, base:decimal\". By default, every column as text."},
    {"header", BATCH_PROPERTY_BOOL, false, "true",
     "Whether a row names the columns. If not, they are matched by position."},
    {"delimiter", BATCH_PROPERTY_TEXT, false, NULL,
     "One character, \"tab\" or \"whitespace\". By default a comma, or the semicolon, tab or bar that the header has."},
    {"trim", BATCH_PROPERTY_BOOL, false, NULL,
     "Whether spaces around fields are dropped. By default, only if columns is given."},
    {"null", BATCH_PROPERTY_TEXT, false, NULL, "The text of an unquoted field that stands for null."},
    {"quote", BATCH_PROPERTY_TEXT, false, "\"", "The character that encloses a field, or \"none\"."},
    {"decimal-separator", BATCH_PROPERTY_TEXT, false, NULL,
     "\".\" or \",\". Once it is given, the other may group thousands."},
    FILE_LINES_PROPERTIES,
    {"comment", BATCH_PROPERTY_TEXT, false, NULL, "Lines that start with this text are passed over."},
    {0},
};
