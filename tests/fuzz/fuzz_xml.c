#include "tests/fuzz/reader_trial.h"

/* A part cannot pair an end tag between records with a start tag that stands before the part. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return try_reader(&xml_reader, false, data, size);
}
