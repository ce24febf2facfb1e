#include "tests/fuzz/reader_trial.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return try_reader(&csv_reader, true, data, size);
}
