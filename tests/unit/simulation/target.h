/* target.h: what a step has really done to the world outside, in one generation. */
#pragma once
#include "tests/unit/simulation/operator.h"

/* One partition's share of it. */
typedef struct {
    unsigned writes[MOST_ITEMS];
    uint64_t written_in[MOST_ITEMS]; /* by which step execution, last */
    uint64_t claimant;               /* the attempt that holds the row */
    Checkpoint *row;
    uint64_t wipes; /* how often its staged segments have been damaged or removed */
} Piece;

typedef struct {
    const StepModel *step;
    uint64_t generation;
    Piece pieces[MOST_PARTITIONS];
    GPtrArray *joins; /* the attempts whose temporary file still stands */
    bool staged, published;
    bool damaged; /* by a fault */
} Target;

Target *target_of(Goal *goal, const StepModel *step, uint64_t generation);

/* Positions, collector data and the analyzer's total are opaque to the core, so the models keep bare numbers there. */
typedef struct {
    uint64_t count, tag;
} Tally;

/* What the analyzer adds on hearing that a partition has completed, beside 1 for each item. */
enum { COMPLETION_WEIGHT = 1000 };

Tally tally_of(Binary field);
void set_tally(Binary *field, Tally tally);
