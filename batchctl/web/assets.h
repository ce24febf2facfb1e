/* assets.h: the files that are built into the program. assets.mk writes the table. */
#pragma once
#include <stddef.h>

typedef struct {
    const char *name; /* its path within batchctl/web/ */
    const unsigned char *data;
    size_t size;
} Asset;

/* Ends with a row of zeros. */
extern const Asset web_assets[];
