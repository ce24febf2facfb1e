#include "worker/artifacts/catalog.h"

const BatchProperty mkdir_batchlet_properties[] = {
    {"path", BATCH_PROPERTY_PATH, true, NULL, "The folder to make, with any that lead to it. It may exist already."},
    {0},
};

const BatchProperty remove_batchlet_properties[] = {
    {"path", BATCH_PROPERTY_PATH, true, NULL, "A file, a link, a folder with all in it, or a glob. It need not exist."},
    {"older-than", BATCH_PROPERTY_TEXT, false, NULL,
     "Such as 30d: removes only what was last changed that long ago. A folder that path names stays."},
    {0},
};

const BatchProperty move_batchlet_properties[] = {
    {"from", BATCH_PROPERTY_PATH, true, NULL, "The file, link or folder to move, or a glob with * or ? in it."},
    {"to", BATCH_PROPERTY_PATH, true, NULL,
     "Its new name; or a folder to put it in, which exists or ends with a slash."},
    {"overwrite", BATCH_PROPERTY_BOOL, false, NULL,
     "For a different file that has the new name: true replaces it, and false fails the step. By default one in a "
     "folder is kept as NAME.~1~, and one that to names is replaced."},
    {0},
};

const BatchProperty zip_batchlet_properties[] = {
    {"from", BATCH_PROPERTY_PATH, true, NULL,
     "A file, a folder, or a glob. Names in the archive are relative to the folder."},
    {"to", BATCH_PROPERTY_PATH, true, NULL, "The archive, which appears or is replaced when it is whole."},
    {0},
};

const BatchProperty unzip_batchlet_properties[] = {
    {"from", BATCH_PROPERTY_PATH, true, NULL, "The zip archive, or a glob that matches just one."},
    {"to", BATCH_PROPERTY_PATH, true, NULL, "The folder to unpack it in. Files of the same names are replaced."},
    {"max-size", BATCH_PROPERTY_COUNT, false, NULL,
     "The most bytes to unpack. By default 1 GiB, or 200 times the archive's size if that is more."},
    {"encoding", BATCH_PROPERTY_TEXT, false, "CP437", "Of the names that are not UTF-8."},
    {0},
};
