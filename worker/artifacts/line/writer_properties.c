#include "worker/artifacts/catalog.h"
#include "worker/artifacts/file/output/properties.h"

const BatchProperty line_writer_properties[] = {
    OUTPUT_PROPERTIES,
    OUTPUT_LINE_END_PROPERTY,
    {"multi-line", BATCH_PROPERTY_BOOL, false, "false",
     "Whether an item may hold line ends, and so take several lines. If not, such an item is an error."},
    {0},
};
