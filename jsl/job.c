#include "jsl/job.h"

const char *const jsl_element_names[] = {
    [JSL_STEP] = "step", [JSL_FLOW] = "flow", [JSL_SPLIT] = "split", [JSL_DECISION] = "decision", NULL};
const char *const jsl_transition_names[] = {
    [JSL_NEXT] = "next", [JSL_END] = "end", [JSL_FAIL] = "fail", [JSL_STOP] = "stop", NULL};
const char *const jsl_parameter_type_names[] = {[JSL_TEXT] = "text",
                                                [JSL_INT] = "int",
                                                [JSL_DECIMAL] = "decimal",
                                                [JSL_DATE] = "date",
                                                [JSL_BOOL] = "bool",
                                                [JSL_FILE] = "file",
                                                NULL};

void jsl_job_free(JslJob *job)
{
    if (!job)
        return;
    g_ptr_array_unref(job->arrays);
    g_ptr_array_unref(job->tables);
    arena_clear(&job->arena);
    g_free(job);
}

const GPtrArray *jsl_siblings(const JslJob *job, const JslElement *element)
{
    return element->parent ? element->parent->children : job->elements;
}

bool jsl_pattern_matches(const char *pattern, const char *exit_status)
{
    /* GLib steps through UTF-8, and an artifact may return any bytes. */
    g_autofree char *valid_pattern = g_utf8_make_valid(pattern, -1);
    g_autofree char *valid_status = g_utf8_make_valid(exit_status, -1);
    return g_pattern_match_simple(valid_pattern, valid_status);
}
