#include "batchctl/prepare/builtins.h"

#include "common/collections.h"

static void check_properties(const CatalogEntry *builtin, const JslSite *site, JslFaults *faults)
{
    const GPtrArray *properties = jsl_scope_properties(site->scope);
    g_autofree GivenProperty *given = g_new0(GivenProperty, properties->len);
    bool all_sound = true;
    FOR_EACH (JslResolved, property, properties) {
        GivenProperty *one = &given[property_index];
        *one = (GivenProperty){property->name, property->unknown ? NULL : property->text, property->gap};
        g_autoptr(GError) error = NULL;
        all_sound &= !property->unknown_name && property_check(builtin->name, builtin->properties, one, &error);
        if (error)
            jsl_fault(faults, property->line, "%s", error->message);
    }
    /* Otherwise the missing one is likely that which is misspelt, or came out empty. */
    g_autoptr(GError) missing = NULL;
    if (all_sound && !property_check_required(builtin->name, builtin->properties, given, properties->len, &missing))
        jsl_fault(faults, site->artifact->line, "%s", missing->message);
}

void builtin_check_use(const CatalogEntry *builtin, const JslSite *site, const JslBindings *bindings, JslFaults *faults)
{
    const JslArtifact *artifact = site->artifact;
    if (!g_str_equal(builtin->element, artifact->element)) {
        jsl_fault(faults, site->ref->line, "%s is a %s, so it cannot stand in <%s>", builtin->name, builtin->element,
                  artifact->element);
        return;
    }
    check_properties(builtin, site, faults);
    if (g_str_equal(artifact->element, "reader") &&
        jsl_partitions_read_alike(jsl_scope_job(site->scope), bindings, site->step))
        jsl_fault(faults, artifact->line,
                  "every partition of step \"%s\" would have %s read the same input\nhint: Use <mapper "
                  "ref=\"autoMapper\"/>, or give the reader its share through #{partitionPlan['...']}.",
                  site->step->id, builtin->name);
}
