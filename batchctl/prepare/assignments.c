#include "batchctl/prepare/assignments.h"

#include <string.h>

#include "batchctl/prepare/paths.h"
#include "batchctl/prepare/properties_file.h"
#include "common/collections.h"
#include "common/error.h"
#include "common/limits.h"

static void assignment_free(void *data)
{
    Assignment *assignment = data;
    g_free(assignment->name);
    g_free(assignment->value);
    g_free(assignment->file);
    g_free(assignment);
}

GTree *assignments_new(void)
{
    return name_tree_new(assignment_free);
}

Assignment *assignments_set(GTree *assignments, const char *name, const char *value)
{
    const Assignment *earlier = g_tree_lookup(assignments, name);
    Assignment *assignment = g_new(Assignment, 1);
    *assignment = (Assignment){.name = g_strdup(name), .value = g_strdup(value), .secret = earlier && earlier->secret};
    g_tree_replace(assignments, assignment->name, assignment);
    return assignment;
}

bool assignments_add_word(GTree *assignments, const char *word, GError **error)
{
    const char *equals = strchr(word, '=');
    if (!equals)
        return fail(error, "batch.config",
                    "\"%s\" is not of the form name=value\nhint: Name each value, as in input=march.csv. Put no spaces "
                    "around \"=\", and quote a value that has some.",
                    word);
    if (equals == word)
        return fail(error, "batch.config", "a value has no name before its \"=\"");
    g_autofree char *name = g_strndup(word, (size_t)(equals - word));
    assignments_set(assignments, name, equals + 1);
    return true;
}

typedef struct {
    GTree *assignments;
    const char *path;
} FileReading;

static void add_entry(const char *name, const char *value, int line, void *context)
{
    const FileReading *reading = context;
    if (g_tree_nnodes(reading->assignments) > MAX_PARAMETERS)
        return; /* enough for the limit to be seen */
    Assignment *assignment = assignments_set(reading->assignments, name, value);
    assignment->file = g_strdup(reading->path);
    assignment->line = line;
}

void assignments_add_file(GTree *assignments, const char *path, JslFaults *faults)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) text = path_read(path, MAX_JOB_FILE_SIZE, &error);
    if (text)
        properties_parse(path, g_bytes_get_data(text, NULL), g_bytes_get_size(text), add_entry,
                         &(FileReading){assignments, path}, faults);
    else
        jsl_fault_in(faults, path, 0, "%s", error->message);
}

bool assignments_check_limits(GTree *assignments, const char *noun, GError **error)
{
    if (g_tree_nnodes(assignments) > MAX_PARAMETERS)
        return fail(error, "batch.config", "a launch can have at most %d %ss", MAX_PARAMETERS, noun);
    FOR_EACH_IN_TREE (Assignment, assignment, assignments)
        if (strlen(assignment->name) + strlen(assignment->value) > MAX_PARAMETER_SIZE)
            return fail(error, "batch.config",
                        "the %s \"%.100s\" is larger than %zu MiB\nhint: Put the data in a file, and give its path.",
                        noun, assignment->name, MAX_PARAMETER_SIZE / MEBIBYTE);
    return true;
}
