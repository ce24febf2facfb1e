/* element.h: a value as an XML element, in the form that parser.h reads. */
#pragma once
#include "worker/artifacts/file/named_output.h"

/* For the NamedOutput. An element's label is its end tag. */
void xml_make_label(GString *label, const char *name);

/* A list's members are named `item`. Fails with batch.data.value on text that XML can't hold. */
bool xml_append_element(NamedOutput *named, Label label, const BatchValue *value, GString *text, GError **error);
