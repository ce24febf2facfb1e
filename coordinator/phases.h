/* phases.h: the phases of a step, and when each applies. */
#pragma once
#include "coordinator/execution.h"

#define PHASE(name) STEP_RECORD__PHASE__##name

typedef struct {
    bool (*applies)(const Step *);
    Task__Kind kind;
    const char *method;
} PhaseRow;

/* The phases that are one task each. RUN and ANALYZE wait for the partitions and the analyzer. */
extern const PhaseRow phases[];

/* Of a step that has ended. */
bool step_has_files_to_sweep(const Step *step);
bool step_has_rows_to_sweep(const Step *step);
