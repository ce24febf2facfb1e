#include "worker/artifacts/file/output/fields.h"

#include <inttypes.h>

#include "common/error.h"
#include "worker/artifacts/file/output/position.h"

static char *file_name(const OutputPath *path, uint64_t generation)
{
    return g_strdup_printf("%s/%sfields-%016" PRIx64, path->folder, path->prefix, generation);
}

/* The file holds a position with no segments. */
bool output_fields_save(const OutputPath *path, uint64_t generation, const BatchSchema *fields, GError **error)
{
    g_auto(OutputPosition) position = {.fields = fields, .segments = g_array_new(false, false, sizeof(Segment))};
    g_autoptr(GString) packed = g_string_new(NULL);
    output_position_pack(&position, packed);
    BatchValue saved = output_position_value(packed, (Segment){0});
    g_autofree char *name = file_name(path, generation);
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents(name, saved.as.text, saved.length, &cause) ||
           fail(error, "batch.io", "cannot write \"%s\": %s", path->given, cause->message);
}

const BatchSchema *output_fields_load(const OutputPath *path, uint64_t generation)
{
    g_autofree char *name = file_name(path, generation), *packed = NULL;
    size_t size;
    if (!g_file_get_contents(name, &packed, &size, NULL))
        return NULL;
    BatchValue saved = batch_bytes(packed, size);
    g_auto(OutputPosition) position = {0};
    return output_position_unpack(&saved, &position, NULL) ? position.fields : NULL;
}
