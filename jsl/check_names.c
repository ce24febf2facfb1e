#include "jsl/check_names.h"

#include <string.h>

#include "common/collections.h"
#include "common/suggest.h"

#define CLASS_PREFIX "batch."

/* What built-ins raise while they read, process or write, less the prefix. */
static const char *const classes[] = {"data", "data.parse", "data.value", "data.constraint", "transient", "io",
                                      "sql",  "http",       "command",    "config",          "script",    NULL};

static void check_classes(const GPtrArray *listed, JslFaults *faults)
{
    FOR_EACH (const JslText, class, listed) {
        if (!class->text || !g_str_has_prefix(class->text, CLASS_PREFIX))
            continue;
        const char *rest = class->text + strlen(CLASS_PREFIX), *near = suggest(rest, classes);
        /* One that goes on after a known class is the job's own child of it. */
        if (near && !g_str_equal(near, rest) && !(g_str_has_prefix(rest, near) && rest[strlen(near)] == '.'))
            jsl_fault(faults, class->line, "no error has the class \"%s\"\nhint: Did you mean \"" CLASS_PREFIX "%s\"?",
                      class->text, near);
    }
}

static void check_chunk(const JslChunk *chunk, JslFaults *faults)
{
    const JslErrorClasses *lists[] = {&chunk->skippable, &chunk->retryable, &chunk->no_rollback};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        check_classes(lists[i]->includes, faults);
        check_classes(lists[i]->excludes, faults);
    }
}

static void check_parameter_uses(const JslJob *job, JslFaults *faults)
{
    g_autofree const char **declared = g_new0(const char *, job->parameters->len + 1);
    FOR_EACH (const JslParameter, parameter, job->parameters)
        declared[parameter_index] = parameter->name;
    FOR_EACH (const JslText, use, job->used_parameters) {
        const char *near = g_strv_contains(declared, use->text) ? NULL : suggest(use->text, declared);
        if (near)
            jsl_fault(faults, use->line,
                      "the parameter \"%s\" is not declared, so it never has a value\nhint: Did you mean \"%s\"?",
                      use->text, near);
    }
}

void check_names(const JslJob *job, JslFaults *faults)
{
    check_parameter_uses(job, faults);
    FOR_EACH (const JslElement, element, job->all_elements)
        if (element->chunk)
            check_chunk(element->chunk, faults);
}
