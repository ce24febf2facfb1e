/* job.h: a job document as a model. Attributes and properties are still templates; see scope.h. */
#pragma once
#include <glib.h>
#include <stdbool.h>

#include "common/arena.h"
#include "jsl/faults.h"

/* Text as the document has it. Its expressions are known to be well formed. */
typedef struct {
    char *text; /* NULL if the attribute is absent */
    int line;
} JslText;

typedef struct {
    JslText name, value;
} JslProperty;

typedef struct {
    const char *element; /* "reader", "listener", "decision"... */
    int line;
    JslText ref;
    JslText script;        /* inline Lua in place of ref, never substituted; its line is that of its first character */
    GPtrArray *properties; /* of JslProperty. No array in this model is NULL. */
} JslArtifact;

typedef struct {
    GPtrArray *includes, *excludes; /* of JslText */
} JslErrorClasses;

typedef struct {
    int line;
    JslText checkpoint_policy, item_count, time_limit, skip_limit, retry_limit;
    GPtrArray *properties;
    JslArtifact *reader, *processor, *writer, *algorithm;
    JslErrorClasses skippable, retryable, no_rollback;
} JslChunk;

typedef struct {
    JslText partition; /* its position in the plan, where the document gives none */
    GPtrArray *properties;
} JslPlanEntry;

typedef struct {
    JslText partitions, threads; /* of the static plan, which applies where there is no mapper */
    GPtrArray *entries;          /* of JslPlanEntry */
    GHashTable *by_number;       /* the entries whose partition is a plain number, by that number */
    GPtrArray *computed;         /* the others */
    JslArtifact *mapper, *collector, *analyzer, *reducer;
} JslPartition;

typedef enum { JSL_NEXT, JSL_END, JSL_FAIL, JSL_STOP } JslTransitionKind;

typedef struct {
    JslTransitionKind kind;
    int line;
    JslText on, to, exit_status, restart;
} JslTransition;

typedef enum { JSL_STEP, JSL_FLOW, JSL_SPLIT, JSL_DECISION } JslElementKind;

typedef struct JslElement {
    JslElementKind kind;
    char *id;
    int line;
    struct JslElement *parent; /* NULL at the job's level */
    JslText next;
    GPtrArray *transitions; /* of JslTransition */
    GPtrArray *children;    /* of a flow or split: JslElement */
    /* Of a step. A decision's properties are its decider's. */
    JslText start_limit, allow_start_if_complete;
    GPtrArray *properties;
    GPtrArray *listeners; /* of JslArtifact */
    JslArtifact *batchlet;
    JslChunk *chunk;
    JslPartition *partition;
    /* Of a decision. */
    JslArtifact *decider;
} JslElement;

typedef enum { JSL_TEXT, JSL_INT, JSL_DECIMAL, JSL_DATE, JSL_BOOL, JSL_FILE } JslParameterType;

typedef struct {
    char *name, *fallback, *pattern, *description;
    JslParameterType type;
    bool required, identifying, secret;
    int line;
} JslParameter;

typedef struct {
    char *file; /* as messages name it */
    char *id;
    int line;
    JslText restartable;
    bool declares_parameters;
    GPtrArray *parameters; /* of JslParameter */
    GPtrArray *validators; /* of JslArtifact */
    GPtrArray *properties;
    GPtrArray *listeners;
    GPtrArray *elements;         /* of the job's level */
    GHashTable *by_id;           /* every element, at any depth */
    GPtrArray *all_elements;     /* the same, in document order */
    GHashTable *used_properties; /* the names that its jobProperties expressions ask for */
    GPtrArray *used_parameters;  /* of JslText: the first use of each name in a jobParameters expression */
    Arena arena;                 /* these three own the model */
    GPtrArray *arrays, *tables;
} JslJob;

/* Fails with batch.config, and a message that lists every fault as "file:line: text", some followed by a hint. */
JslJob *jsl_parse(const char *file, const char *xml, size_t size, GError **error);

/* The same, for finding further faults: it makes what it can of a faulty document, so required parts may be absent
 * and expressions malformed. NULL if the document is no job at all. */
JslJob *jsl_read(const char *xml, size_t size, JslFaults *faults);

void jsl_job_free(JslJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JslJob, jsl_job_free)

/* As the document spells them: "step", "next"... */
extern const char *const jsl_element_names[];
extern const char *const jsl_transition_names[];
extern const char *const jsl_parameter_type_names[];

/* The elements of the job, flow or split that holds this one. */
const GPtrArray *jsl_siblings(const JslJob *job, const JslElement *element);

/* Whether a transition's `on` matches a whole exit status. */
bool jsl_pattern_matches(const char *pattern, const char *exit_status);
