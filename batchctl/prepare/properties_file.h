/* properties_file.h: Java's .properties format, in UTF-8. */
#pragma once
#include "jsl/faults.h"

typedef void (*PropertyFound)(const char *name, const char *value, int line, void *context);

/* Faults never quote the file, which may hold secrets. */
void properties_parse(const char *file, const char *text, size_t size, PropertyFound found, void *context,
                      JslFaults *faults);
