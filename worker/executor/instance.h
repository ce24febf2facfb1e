/* instance.h: an artifact at work: its code, its state and its properties. The artifact knows it as its context. */
#pragma once
#include "worker/executor/session.h"

typedef struct BatchContext {
    Session *session;
    const JslArtifact *model;
    char *ref; /* NULL for an inline script */
    BatchArtifact artifact;
    void *self;
    GPtrArray *properties; /* of JslResolved */
    bool per_partition;    /* its ref or a property uses partitionPlan */
    bool keeps_totals;
    bool has_reached_target;
    Millis claim_patience; /* 0 unless it has set one */
    char *output;          /* the file that it has declared, if any */
} Instance;

/* Resolves the properties within `scope`, finds the code, and creates the artifact. NULL after raising. */
Instance *instance_new(Session *session, const JslArtifact *model, const JslScope *scope);
void instance_free(Instance *instance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Instance, instance_free)

/* The same, for a reader, processor, writer or checkpoint algorithm, which see the properties of their chunk. */
Instance *instance_new_in_chunk(Session *session, const JslArtifact *model, const JslScope *step_scope);

/* Whether that would load Lua, which can neither split nor stage. */
bool instance_is_script(const Session *session, const JslArtifact *model, const JslScope *scope);

/* Whether it would be a staged writer that can follow another partition. */
bool instance_would_follow(const Session *session, const JslArtifact *model, const JslScope *scope);

/* NULL if it is absent or empty. */
const JslResolved *instance_property(const Instance *instance, const char *name);

static inline bool instance_handles(const Instance *instance, BatchMethod method)
{
    return instance && instance->artifact.methods[method];
}

/* Does nothing if there is no instance, or it lacks the method. */
bool instance_call(Instance *instance, BatchCall *call);

/* Calls a method that takes nothing. `result` may be NULL. */
bool instance_invoke(Instance *instance, BatchMethod method, BatchValue *result);
