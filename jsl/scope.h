/* scope.h: substitution. A scope is what the expressions at one place in a job can see. */
#pragma once
#include "common/message.h"
#include "jsl/job.h"

typedef enum { JSL_LITERAL, JSL_DATA, JSL_SECRET } JslSpanKind;

typedef struct {
    JslSpanKind kind;
    size_t start, length;
} JslSpan;

/* A template with its expressions filled in. */
typedef struct {
    char *name;         /* where it is a property's value */
    char *text;         /* never NULL */
    GArray *spans;      /* of JslSpan, covering the text */
    char *gap;          /* the first expression that has no default and came out empty, or NULL */
    bool per_partition; /* it uses partitionPlan, perhaps through another property */
    bool unknown;       /* it uses a source that is listed as unknown; "*" stands for that part of the text */
    bool unknown_name;  /* its name does */
    bool too_long;      /* it outgrew MAX_SUBSTITUTED_SIZE, and is empty */
    int line;
} JslResolved;

void jsl_resolved_free(JslResolved *resolved);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JslResolved, jsl_resolved_free)

typedef enum {
    JSL_PARAMETERS = 1,
    JSL_ENVIRONMENT = 2, /* systemProperties that no setting gives */
    JSL_PLAN = 4,        /* within a partition; outside one it is known to be empty */
    JSL_CONTEXT = 8,
    JSL_ALL_SOURCES = 15,
} JslSource;

/* All zeros defines nothing. What it points to must outlive the scopes. */
typedef struct {
    const Inputs *inputs;
    char **environment;
    uint64_t instance_id, execution_id;
    Binary job_persistent; /* a packed value */
    unsigned unknown;      /* the JslSources that are not known yet, when checking ahead of time */
} JslBindings;

typedef struct JslScope JslScope;

/* The job's level: the job's properties are resolved and in sight. Copies `bindings`. */
JslScope *jsl_scope_new(const JslJob *job, const JslBindings *bindings);

/* Resolves a list of JslProperty in order, and puts them in sight. `outer` must outlive the result. */
JslScope *jsl_scope_enter(const JslScope *outer, const GPtrArray *properties);

/* A step's scope within one of its partitions. The plan is `mapped` if the step has a mapper, else its static one. */
JslScope *jsl_scope_enter_partition(const JslScope *job_scope, const JslElement *step, uint32_t partition,
                                    Pair *const *mapped, size_t count);

void jsl_scope_free(JslScope *scope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JslScope, jsl_scope_free)

const JslJob *jsl_scope_job(const JslScope *scope);

/* Reports a property of this level that is too long. */
void jsl_scope_check(const JslScope *scope, JslFaults *faults);

/* The properties of this level alone, as JslResolved, in order. Of two with one name, only the later is here. */
const GPtrArray *jsl_scope_properties(const JslScope *scope);

/* One of those; NULL if it is absent or empty. */
const JslResolved *jsl_scope_property(const JslScope *scope, const char *name);

/* An absent attribute resolves as an empty one. */
JslResolved *jsl_resolve(const JslScope *scope, JslText text);

/* Just the text, or NULL if it is empty. */
char *jsl_resolve_text(const JslScope *scope, JslText text);
