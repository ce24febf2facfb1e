#include "worker/executor/cast.h"

#include "common/collections.h"
#include "worker/artifacts/file/input/list.h"

static bool keep(Cast *cast, Instance **place, Instance *instance)
{
    *place = instance;
    if (instance)
        g_ptr_array_add(cast->owned, instance);
    return instance != NULL;
}

static bool create(Cast *cast, Session *session, const JslArtifact *model, Instance **place)
{
    return !model || keep(cast, place, instance_new(session, model, session->scope));
}

static bool create_in_chunk(Cast *cast, Session *session, const JslArtifact *model, Instance **place)
{
    return !model || keep(cast, place, instance_new_in_chunk(session, model, session->scope));
}

static bool check_apart(const Session *session, const Declaration *output, const Declaration *other)
{
    /* A glob is slow to check, and no step publishes without its first partition. */
    bool news = session->share->partition == 0 || output->per_partition || other->per_partition;
    if (other->kind != DECLARATION__KIND__TARGET && g_str_equal(output->value, other->value))
        return batch_fail(NULL, "batch.config", "%s and %s are the same file, \"%s\"", output->property,
                          other->property, output->value);
    return !news || other->kind != DECLARATION__KIND__SOURCE || !glob_covers(other->value, output->value) ||
           batch_fail(NULL, "batch.config",
                      "%s, \"%s\", is matched by %s, \"%s\"\n"
                      "hint: The step would read what it writes. Write to another folder, or narrow the glob.",
                      output->property, output->value, other->property, other->value);
}

static bool check_outputs_are_distinct(const Session *session)
{
    const Report *report = session->report;
    for (size_t i = 0; i < report->n_declarations; i++) {
        const Declaration *output = report->declarations[i];
        for (size_t n = 0; output->kind == DECLARATION__KIND__OUTPUT_FILE && n < report->n_declarations; n++)
            if (n != i && !check_apart(session, output, report->declarations[n]))
                return false;
    }
    return true;
}

static bool create_chunk(Cast *cast, Session *session, const JslChunk *chunk)
{
    if (!create_in_chunk(cast, session, chunk->reader, &cast->reader) ||
        !create_in_chunk(cast, session, chunk->processor, &cast->processor) ||
        !create_in_chunk(cast, session, chunk->writer, &cast->writer) ||
        !create_in_chunk(cast, session, chunk->algorithm, &cast->algorithm))
        return false;
    const BatchArtifact *writer = &cast->writer->artifact;
    Report *report = session->report;
    g_ptr_array_insert(cast->outputs, 0, cast->writer);
    report->writer_kind = writer->transactional ? WRITER_KIND__TRANSACTIONAL
                          : writer->staged      ? WRITER_KIND__STAGED
                                                : WRITER_KIND__PLAIN;
    report->stages_files = writer->staged || cast->outputs->len > 1;
    return check_outputs_are_distinct(session);
}

bool cast_create(Cast *cast, Session *session)
{
    const JslElement *step = session->element;
    cast->owned = g_ptr_array_new_with_free_func((GDestroyNotify)instance_free);
    cast->outputs = g_ptr_array_new();
    FOR_EACH (const JslArtifact, model, step->listeners) {
        Instance *listener = NULL;
        if (!create(cast, session, model, &listener))
            return false;
        listeners_add(&cast->listeners, listener);
        if (listener->artifact.staged && listener->artifact.writer)
            g_ptr_array_add(cast->outputs, listener);
    }
    if (step->partition && !create(cast, session, step->partition->collector, &cast->collector))
        return false;
    if (step->chunk)
        return create_chunk(cast, session, step->chunk);
    return create(cast, session, step->batchlet, &cast->batchlet);
}

void cast_clear(Cast *cast)
{
    listeners_clear(&cast->listeners);
    g_clear_pointer(&cast->outputs, g_ptr_array_unref);
    g_clear_pointer(&cast->owned, g_ptr_array_unref);
}
