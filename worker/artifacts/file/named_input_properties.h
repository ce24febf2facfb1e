/* named_input_properties.h: the rows that named_input_init() reads, besides `columns`. */
#pragma once

/* clang-format off */
#define NAMED_INPUT_PROPERTIES \
    {"null", BATCH_PROPERTY_TEXT, false, NULL, "The text of a field that stands for null."}, \
    {"decimal-separator", BATCH_PROPERTY_TEXT, false, NULL, \
     "\".\" or \",\", for numbers that are written as text. Once it is given, the other may group thousands."}
/* clang-format on */
