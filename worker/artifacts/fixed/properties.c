#include "worker/artifacts/file/output/properties.h"
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/file/reader/properties.h"

/* clang-format off */
#define LAYOUT_PROPERTIES \
    {"columns", BATCH_PROPERTY_TEXT, false, NULL, \
     "The fields in order, such as \"id:int, name, amount:decimal(2)\". decimal(2) has an implied point, packed(2) is " \
     "COMP-3, and zoned(2) has its sign in the last digit. Needed unless all records have a layout."}, \
    {"widths", BATCH_PROPERTY_TEXT, false, NULL, "The width of each column, such as \"6, 20, 9\"."}, \
    {"unit", BATCH_PROPERTY_TEXT, false, NULL, \
     "What widths count: characters, by default, or bytes. With packed numbers they count bytes."}, \
    {"record-length", BATCH_PROPERTY_COUNT, false, NULL, "The bytes in each record, for a file with no line ends."}, \
    {"layout.*", BATCH_PROPERTY_TEXT, false, NULL, \
     "layout.PREFIX.columns and layout.PREFIX.widths describe the records that begin with PREFIX."}, \
    {"widths-include-prefix", BATCH_PROPERTY_BOOL, false, NULL, \
     "Whether a layout's first column holds its prefix. If not, a field named layout does. Needed only where the " \
     "layouts leave a doubt."}
/* clang-format on */

const BatchProperty fixed_reader_properties[] = {
    FILE_READER_PROPERTIES,
    LAYOUT_PROPERTIES,
    {"trim", BATCH_PROPERTY_BOOL, false, "true", "Whether the spaces around text are dropped."},
    {"pad-short-lines", BATCH_PROPERTY_BOOL, false, "false",
     "Whether typed fields that a short line lacks are null. If not, a line may lack only text."},
    {"null", BATCH_PROPERTY_TEXT, false, NULL, "Text that stands for null in any column, such as 00000000."},
    {"decimal-separator", BATCH_PROPERTY_TEXT, false, NULL,
     "\".\" or \",\", in numbers that show their point. The other may then group thousands."},
    {"comment", BATCH_PROPERTY_TEXT, false, NULL, "Lines that start with this text are passed over."},
    FILE_LINES_PROPERTIES,
    {0},
};

const BatchProperty fixed_writer_properties[] = {
    OUTPUT_PROPERTIES,
    LAYOUT_PROPERTIES,
    {"header-line", BATCH_PROPERTY_TEXT, false, NULL, "A first line, written as it stands."},
    OUTPUT_LINE_END_PROPERTY,
    {0},
};
