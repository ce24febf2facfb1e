#include "worker/artifacts/catalog.h"
#include "worker/artifacts/file/output_properties.h"

const BatchProperty line_writer_properties[] = {
    OUTPUT_PROPERTIES,
    OUTPUT_LINE_END_PROPERTY,
    {0},
};
