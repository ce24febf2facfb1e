/* fields.h: cuts one record into fields, and reads each as its column's type. */
#pragma once
#include "common/value_parse.h"
#include "worker/artifacts/fixed/charset.h"
#include "worker/artifacts/fixed/layout.h"

typedef struct {
    Layouts layouts;
    Charset charset; /* of the open file, if the window holds stored bytes */
    Notation notation;
    BatchBytes null; /* no data if there is no marker */
    bool trim;
    bool pad_short_lines;
    bool doubt_unit; /* a line that has the layout's width in bytes, but not in characters, might be meant either way */
} FieldRules;

/* The record is stored bytes if the widths count those, and otherwise sound UTF-8. Fails with batch.data.parse if it is
 * too short or too long, and with batch.data.value for a field. */
bool fields_read(FieldRules *rules, Input *input, const Layout *layout, BatchBytes record, BatchValue *values,
                 GError **error);
