/* state.h: a staged output at work, which ../output.c and chunk.c share. */
#pragma once
#include "worker/artifacts/file/output/frame.h"
#include "worker/artifacts/file/output/parcels.h"

typedef struct {
    OutputPath path;
    OutputFrame frame;
    GString *chunk;        /* the bytes of the items in hand */
    ParcelWriter *parcels; /* before the segment, if the output is compressed */

    GBytes *inherited; /* the position that stands for none, if it follows another partition */

    /* From open to close. */
    OutputPosition position; /* without this attempt's own segment */
    GString *packed;         /* that position */
    SegmentWriter segment;
    const BatchSchema *settled_fields; /* of the whole output's first item, if a join has found them */
    Tally tally;                       /* if there is a trailer */

    /* After a failed write or sync nobody knows what the disk holds, and a second sync would claim success. So this
     * error answers every later call. */
    GError *broken;
} StagedOutput;

static inline bool has_records(const StagedOutput *output)
{
    return segment_writer_has_file(&output->segment) || output->position.segments->len > 0;
}
