/* element.h: a value as an XML element, in the form that parser.h reads. */
#pragma once
#include "worker/artifacts/xml/label.h"

/* A list's members are named `item`. Fails with batch.data.value on text that XML can't hold. */
bool xml_append_element(Labels *labels, Label label, const BatchValue *value, GString *text, GError **error);
