#include "worker/artifacts/file/compression.h"

#include <glib.h>
#include <string.h>

Compression compression_of(const char *name)
{
    const char *suffix = strrchr(name, '.');
    if (suffix && g_ascii_strcasecmp(suffix, ".gz") == 0)
        return COMPRESSION_GZIP;
    return suffix && g_ascii_strcasecmp(suffix, ".zst") == 0 ? COMPRESSION_ZSTD : COMPRESSION_NONE;
}

size_t compression_stem(const char *name)
{
    return compression_of(name) ? (size_t)(strrchr(name, '.') - name) : strlen(name);
}
