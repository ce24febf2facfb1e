/* analysis.h: feeds a step's analyzer.
 *
 * Its state lives in an executor, and cannot be saved. So the notes are saved instead, and the step's contexts stay as
 * they were before the first one. After a crash, all are given again to a fresh analyzer. */
#pragma once
#include "coordinator/execution.h"

/* Copies the notes, if the step has an analyzer. */
void analysis_add(Step *step, Note *const *notes, size_t count);

/* Fails the step, if it has an analyzer: notes that were acknowledged, and so forgotten, are no longer in Redis. */
void analysis_note_gap(Step *step, uint32_t partition);

/* Takes on the notes of an earlier execution that was cut off before its analyzer had finished. */
void analysis_carry_over(Step *step, const Step *earlier);

/* Sends what the analyzer has not had yet. */
void analysis_proceed(Step *step);

/* Once no more notes will come. Returns false until the analyzer has had them all. */
bool analysis_finish(Step *step);

void analysis_give_up(Step *step);

/* Fails the step, and ends it by force, if more has been collected than the coordinator may hold. */
void analysis_check_size(Step *step);
