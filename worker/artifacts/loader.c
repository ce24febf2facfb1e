#include "worker/artifacts/loader.h"

#include <dlfcn.h>
#include <string.h>

#include "worker/artifacts/builtin.h"
#include "worker/artifacts/catalog.h"

/* It has no code: the engine reads its properties, and asks the step's reader to split. */
static const BatchArtifact auto_mapper = {
    .size = sizeof(BatchArtifact),
    .name = "autoMapper",
    .properties = auto_mapper_properties,
};

static const BatchArtifact *const builtins[] = {
    &auto_mapper,
    &command_batchlet,
    &command_processor,
    &command_reader,
    &command_writer,
    &csv_reader,
    &csv_writer,
    &download_processor,
    &fixed_reader,
    &fixed_writer,
    &json_reader,
    &json_writer,
    &line_reader,
    &line_writer,
    &list_reader,
    &log_listener,
    &log_writer,
    &mkdir_batchlet,
    &move_batchlet,
    &reject_listener,
    &remove_batchlet,
    &sql_batchlet,
    &sql_reader,
    &sql_writer,
    &unzip_batchlet,
    &xml_reader,
    &xml_writer,
    &zip_batchlet,
    NULL,
};

static bool pick(const BatchArtifact *const *choices, const char *name, BatchArtifact *artifact)
{
    for (; *choices; choices++) {
        if (!name || g_strcmp0((*choices)->name, name) == 0) {
            *artifact = (BatchArtifact){0};
            memcpy(artifact, *choices, MIN((*choices)->size, sizeof *artifact));
            return true;
        }
    }
    return false;
}

bool loader_find_builtin(const char *ref, BatchArtifact *artifact, GError **error)
{
    return pick(builtins, ref, artifact) ||
           fail(error, "batch.config", "\"%s\" is not a built-in, and no such file came with the job", ref);
}

bool loader_find_plugin(const char *folder, const char *file, const char *name, const char *ref,
                        BatchArtifact *artifact, GError **error)
{
    g_autofree char *path = g_build_filename(folder, file, NULL);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        const char *cause = dlerror();
        return fail(error, "batch.config", "cannot load the plugin %s",
                    g_str_has_prefix(cause, path) ? cause + strlen(path) - strlen(file) : cause);
    }
    __typeof__(batch_plugin_v1) *list = dlsym(library, "batch_plugin_v1");
    const BatchArtifact *const *artifacts = list ? list() : NULL;
    if (!artifacts)
        return fail(error, "batch.config", "the plugin %s does not define batch_plugin_v1", file);

    bool only_one = !name && artifacts[0] && !artifacts[1];
    const char *wanted = name ? name : ref;
    if (!pick(artifacts, only_one ? NULL : wanted, artifact))
        return fail(error, "batch.config", "the plugin %s has no artifact named \"%s\"", file, wanted);
    return artifact->size != 0 ||
           fail(error, "batch.config", "\"%s\" of the plugin %s must set .size = sizeof(BatchArtifact)", wanted, file);
}

static bool fits_role(const BatchArtifact *artifact, const char *element)
{
    static const struct {
        const char *element;
        BatchMethod first, last;
    } roles[] = {
        {"batchlet", BATCH_PROCESS, BATCH_PROCESS},
        {"decision", BATCH_DECIDE, BATCH_DECIDE},
        {"validator", BATCH_VALIDATE, BATCH_VALIDATE},
        {"mapper", BATCH_MAP_PARTITIONS, BATCH_MAP_PARTITIONS},
        {"collector", BATCH_COLLECT_PARTITION_DATA, BATCH_COLLECT_PARTITION_DATA},
        {"analyzer", BATCH_ANALYZE_COLLECTOR_DATA, BATCH_ANALYZE_STATUS},
        {"reducer", BATCH_BEGIN_PARTITIONED_STEP, BATCH_AFTER_PARTITIONED_STEP_COMPLETION},
        {"checkpoint-algorithm", BATCH_CHECKPOINT_TIMEOUT, BATCH_END_CHECKPOINT},
        {"listener", BATCH_BEFORE_JOB, BATCH_ON_RETRY_WRITE_EXCEPTION},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
        for (BatchMethod method = roles[i].first; method <= roles[i].last; method++)
            if (artifact->methods[method] && g_str_equal(element, roles[i].element))
                return true;
    return (g_str_equal(element, "reader") && artifact->reader && artifact->reader->read) ||
           (g_str_equal(element, "processor") && artifact->processor) ||
           (g_str_equal(element, "writer") && artifact->writer && artifact->writer->write) ||
           (g_str_equal(element, "mapper") && artifact->properties == auto_mapper_properties);
}

bool loader_check_role(const BatchArtifact *artifact, const char *ref, const char *element, GError **error)
{
    return fits_role(artifact, element) ||
           fail(error, "batch.config", "\"%s\" cannot be a <%s>: it has none of that role's functions", ref, element);
}
