/* compression.h: the ways in which files are compressed, and the names that ask for them. */
#pragma once
#include <stddef.h>

typedef enum { COMPRESSION_NONE, COMPRESSION_GZIP, COMPRESSION_ZSTD } Compression;

/* What a file's name says, in any letter case. */
Compression compression_of(const char *name);

/* The length of the name without that suffix. */
size_t compression_stem(const char *name);
