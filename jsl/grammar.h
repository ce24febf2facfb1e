/* grammar.h: which elements and attributes a job document may hold, and in what order. */
#pragma once
#include "jsl/xml.h"

/* Reports every departure. False if the root is not even a job. */
bool grammar_check(const XmlNode *root, JslFaults *faults);
