/* splitter.h: passes over rows without looking at their fields. */
#pragma once
#include "worker/artifacts/csv/scanner.h"
#include "worker/artifacts/file/input.h"

/* As an InputFormat's skip_to. */
bool csv_skip_to(const CsvDialect *dialect, Input *input, uint64_t offset, GError **error);
