#include "worker/artifacts/catalog.h"
#include "worker/artifacts/rows/properties.h"

const BatchProperty list_reader_properties[] = {
    {"items", BATCH_PROPERTY_TEXT, false, NULL,
     "The items, one on each line. Spaces around them, and empty lines, are dropped."},
    ROWS_PROPERTIES,
    {0},
};
