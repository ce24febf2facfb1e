/* check.h: the faults that show only after substitution. What hangs on an unknown source is left alone. */
#pragma once
#include "jsl/settings.h"

/* One artifact of a job, with its expressions resolved as far as they can be. */
typedef struct {
    const JslArtifact *artifact;
    const JslElement *step; /* NULL outside one */
    const JslResolved *ref; /* empty for a script */
    const JslScope *scope;  /* its own properties */
} JslSite;

typedef void (*JslVisit)(const JslSite *site, void *context);

/* The job may come from jsl_read(). `visit`, unless NULL, is shown every artifact, for checks that need to know more
 * than the language. A partition's plan always counts as unknown. */
void jsl_check(const JslJob *job, const JslBindings *bindings, JslVisit visit, void *context, JslFaults *faults);

/* Whether the step may have several partitions, in all of which its reader would get the same properties. */
bool jsl_partitions_read_alike(const JslJob *job, const JslBindings *bindings, const JslElement *step);
