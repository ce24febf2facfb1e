#include "batchctl/prepare/parameters.h"

#include <string.h>

#include "batchctl/prepare/assignments.h"
#include "batchctl/prepare/paths.h"
#include "common/collections.h"
#include "common/error.h"
#include "common/mask.h"
#include "common/value_text.h"

static const struct {
    BatchType scalar; /* BATCH_NULL where any text will do */
    const char *wanted;
} types[] = {
    [JSL_TEXT] = {BATCH_NULL, NULL},
    [JSL_FILE] = {BATCH_NULL, NULL},
    [JSL_INT] = {BATCH_INT, "a whole number"},
    [JSL_DECIMAL] = {BATCH_DECIMAL, "a decimal number such as 12.50"},
    [JSL_DATE] = {BATCH_DATE, "a date such as 2030-12-31"},
    [JSL_BOOL] = {BATCH_BOOL, "true or false"},
};

/* What the job sees; NULL if the text is not of that type. */
static char *canonical_value(JslParameterType type, const char *text)
{
    if (types[type].scalar == BATCH_NULL)
        return g_strdup(text);
    BatchValue value;
    char room[SCALAR_TEXT_ROOM];
    if (!scalar_parse(types[type].scalar, (BatchBytes){text, strlen(text)}, &value, NULL) || value.type == BATCH_NULL)
        return NULL;
    return g_strndup(room, (size_t)(scalar_format(&value, room) - room));
}

static char *without_trailing_zeros(const char *decimal)
{
    size_t length = strlen(decimal);
    if (strchr(decimal, '.')) {
        while (decimal[length - 1] == '0')
            length--;
        length -= decimal[length - 1] == '.';
    }
    return g_strndup(decimal, length);
}

#define SQLITE_PREFIX "sqlite:"

/* Relative where it can be, so that a default such as sqlite:out.db names one instance from whichever folder. */
static char *sqlite_identity(const char *path, const char *directory)
{
    g_autofree char *file = path_resolve(path, directory), *folder = path_resolve(".", directory);
    return g_strconcat(SQLITE_PREFIX, path_within(file, folder), NULL);
}

static char *identity_of(JslParameterType type, const char *value, const char *directory)
{
    if (type == JSL_DECIMAL)
        return without_trailing_zeros(value);
    if (type == JSL_TEXT && g_str_has_prefix(value, SQLITE_PREFIX))
        return sqlite_identity(value + strlen(SQLITE_PREFIX), directory);
    g_autofree char *masked = mask_exactly(value);
    return type == JSL_FILE ? path_resolve(masked, directory) : g_steal_pointer(&masked);
}

/* A malformed pattern is reported with its declaration, and lets everything pass here. */
static bool matches_whole(const char *pattern, const char *text)
{
    g_autofree char *anchored = g_strdup_printf("\\A(?:%s)\\z", pattern);
    g_autoptr(GRegex) regex = g_regex_new(anchored, 0, 0, NULL);
    return !regex || (g_utf8_validate(text, -1, NULL) && g_regex_match(regex, text, 0, NULL));
}

/* What is wrong with a value, as the rest of a sentence about it; NULL if nothing is. */
static char *complaint_about(const JslParameter *declared, const char *text, bool check_pattern)
{
    g_autofree char *value = canonical_value(declared->type, text);
    g_autofree char *found = declared->secret ? g_strdup("") : g_strdup_printf(", not \"%s\"", text);
    if (!value)
        return g_strdup_printf("must be %s%s", types[declared->type].wanted, found);
    if (check_pattern && declared->pattern && !matches_whole(declared->pattern, text))
        return g_strdup_printf("must match the pattern \"%s\"%s", declared->pattern, found);
    return NULL;
}

static bool has_default(const JslParameter *declared)
{
    return declared->fallback && (*declared->fallback || declared->type == JSL_TEXT);
}

void parameters_check_declarations(const JslJob *job, JslFaults *faults)
{
    FOR_EACH (JslParameter, declared, job->parameters) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GRegex) regex = declared->pattern ? g_regex_new(declared->pattern, 0, 0, &error) : NULL;
        if (error)
            jsl_fault(faults, declared->line, "the pattern of the parameter \"%s\" is malformed: %s", declared->name,
                      error->message);
        g_autofree char *complaint = has_default(declared) ? complaint_about(declared, declared->fallback, true) : NULL;
        if (complaint)
            jsl_fault(faults, declared->line, "the default of the parameter \"%s\" %s", declared->name, complaint);
    }
}

static const JslParameter *find_declaration(const JslJob *job, const char *name)
{
    FOR_EACH (JslParameter, declared, job->parameters)
        if (g_str_equal(declared->name, name))
            return declared;
    return NULL;
}

/* Only text can be empty. For the other types, an empty value is none. */
static void apply_defaults(const JslJob *job, GTree *given, JslFaults *faults)
{
    FOR_EACH (JslParameter, declared, job->parameters) {
        const Assignment *assignment = g_tree_lookup(given, declared->name);
        if (assignment && (*assignment->value || (declared->type == JSL_TEXT && !declared->required)))
            continue;
        g_tree_remove(given, declared->name);
        if (has_default(declared))
            assignments_set(given, declared->name, declared->fallback);
        else if (declared->required)
            jsl_fault(faults, declared->line, "the parameter \"%s\" is required\nhint: Add %s=<%s> to %s.%s%s",
                      declared->name, declared->name, jsl_parameter_type_names[declared->type],
                      declared->secret ? "a file, and name that with --params" : "the command",
                      declared->description ? " " : "", declared->description ? declared->description : "");
    }
}

/* At the place where it was given, or else at that line of the job. */
static void refuse(const Assignment *given, int job_line, const char *complaint, JslFaults *faults)
{
    jsl_fault_in(faults, given->file ? given->file : faults->file, given->file ? given->line : job_line,
                 "the parameter \"%s\" %s", given->name, complaint);
}

static void refuse_undeclared(const JslJob *job, const Assignment *given, JslFaults *faults)
{
    g_autofree const char **names = g_new0(const char *, job->parameters->len + 1);
    FOR_EACH (JslParameter, declared, job->parameters)
        names[declared_index] = declared->name;
    g_autofree char *hint = jsl_hint_choices(given->name, names, "It declares");
    g_autofree char *complaint = g_strdup_printf("is not one of job \"%s\"%s", job->id, hint);
    refuse(given, job->line, complaint, faults);
}

static void add_parameter(Launch *launch, const JslJob *job, const Assignment *given, JslFaults *faults)
{
    static const JslParameter plain = {.type = JSL_TEXT, .identifying = true};
    const JslParameter *declared = job->declares_parameters ? find_declaration(job, given->name) : &plain;
    if (!declared) {
        /* One that the job has dropped since it last ran must not bar its restart. */
        if (!given->carried)
            refuse_undeclared(job, given, faults);
        return;
    }
    /* A pattern is about the spelling that was typed, which a carried value no longer has. */
    g_autofree char *complaint = complaint_about(declared, given->value, !given->carried);
    if (complaint) {
        refuse(given, declared->line, complaint, faults);
        return;
    }
    Parameter *parameter = message_new(&parameter__descriptor);
    parameter->name = g_strdup(given->name);
    parameter->value = canonical_value(declared->type, given->value);
    parameter->secret = declared->secret || given->secret;
    if (declared->identifying && !parameter->secret)
        parameter->identity = identity_of(declared->type, parameter->value, launch->origin->directory);
    APPEND(launch->inputs, parameters, parameter);
}

/* Whoever types input=a.csv input=b.csv expects both, not the last. */
static bool agrees_with_later_words(char **word, GError **error)
{
    size_t name = strcspn(*word, "=");
    for (char **later = word + 1; *later; later++)
        if (strncmp(*later, *word, name + 1) == 0 && !g_str_equal(*later, *word))
            return fail(error, "batch.config", "the parameter \"%.*s\" is given twice, with different values",
                        (int)name, *word);
    return true;
}

static bool gather_parameters(GTree *given, const Inputs *earlier, const Typed *typed, JslFaults *faults,
                              GError **error)
{
    for (size_t i = 0; i < earlier->n_parameters; i++) {
        Assignment *assignment = assignments_set(given, earlier->parameters[i]->name, earlier->parameters[i]->value);
        assignment->carried = true;
        assignment->secret = earlier->parameters[i]->secret;
    }
    for (char **path = typed->parameter_files; path && *path; path++)
        assignments_add_file(given, *path, faults);
    for (char **word = typed->assignments; word && *word; word++)
        if (!assignments_add_word(given, *word, error) || !agrees_with_later_words(word, error))
            return false;
    return assignments_check_limits(given, "parameter", error);
}

static bool gather_settings(GTree *given, const Inputs *earlier, const Typed *typed, JslFaults *faults, GError **error)
{
    for (size_t i = 0; i < earlier->n_settings; i++)
        assignments_set(given, earlier->settings[i]->name, earlier->settings[i]->value);
    for (char **word = typed->settings; word && *word; word++)
        if (**word == '@')
            assignments_add_file(given, *word + 1, faults);
    for (char **word = typed->settings; word && *word; word++)
        if (**word != '@' && !assignments_add_word(given, *word, error))
            return false;
    return assignments_check_limits(given, "setting", error);
}

bool parameters_prepare(Launch *launch, const Typed *typed, const JslJob *job, JslFaults *faults, GError **error)
{
    Inputs *inputs = launch->inputs;
    g_autoptr(GTree) parameters = assignments_new();
    g_autoptr(GTree) settings = assignments_new();
    if (!gather_parameters(parameters, inputs, typed, faults, error) ||
        !gather_settings(settings, inputs, typed, faults, error))
        return false;
    CLEAR_MESSAGES(inputs, parameters);
    CLEAR_MESSAGES(inputs, settings);
    apply_defaults(job, parameters, faults);
    FOR_EACH_IN_TREE (Assignment, given, parameters)
        add_parameter(launch, job, given, faults);
    FOR_EACH_IN_TREE (Assignment, given, settings)
        APPEND(inputs, settings, pair_new(given->name, given->value));
    return true;
}
