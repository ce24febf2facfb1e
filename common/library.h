/* library.h: a shared library that is loaded on first use, because linking it slows the start of every process. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *name;
    void **address;
} LibrarySymbol;

typedef struct {
    const char *file;    /* such as "libpq.so.5" */
    const char *purpose; /* as a message names it */
    const char *package; /* what to install */
    const LibrarySymbol *symbols;
    size_t count;
    bool loaded;
} Library;

/* Fills in the symbols' addresses, unless that is done. Fails with batch.config. */
bool library_load(Library *library, GError **error);
