/* splitter.h: passes over rows without looking at their fields. */
#pragma once
#include "worker/artifacts/file/input.h"

/* An InputFormat's skip_to, for a CsvDialect. */
bool csv_skip_to(const void *dialect, Input *input, uint64_t offset, GError **error);
