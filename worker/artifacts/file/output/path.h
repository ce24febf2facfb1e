/* path.h: where an output goes, and the hidden files that one step keeps beside it. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char *given;  /* as the job spells it, for messages */
    char *real;   /* absolute, with every link followed */
    char *folder; /* of `real` */
    char *prefix; /* of the hidden files' names */
} OutputPath;

/* Neither the file nor its folder need exist. */
void output_path_init(OutputPath *path, const char *given, const char *step_key);
void output_path_clear(OutputPath *path);

/* Refuses what isn't a regular file, makes missing folders, and checks that files can be made there. */
bool output_path_prepare(const OutputPath *path, GError **error);

/* Raises batch.io with what errno says. Always returns false. */
bool output_path_fail(const OutputPath *path, GError **error);

char *output_path_segment(const OutputPath *path, uint32_t partition, uint64_t attempt);
char *output_path_temporary(const OutputPath *path, uint64_t attempt);

typedef enum {
    HIDDEN_ALL,       /* of this step */
    HIDDEN_TEMPORARY, /* of this step's publishers */
    HIDDEN_RIVALS,    /* the temporary files of any step's publishers of this output */
} HiddenKind;

/* The paths of such hidden files. */
GPtrArray *output_path_list(const OutputPath *path, HiddenKind kind, GError **error);

/* The functions below set errno if they fail. */

/* Makes a hidden file that no more users can read than can read the present output. Returns its descriptor, or -1. */
int output_path_create(const OutputPath *path, const char *hidden);

/* Gives the file the permissions of the present output, if there is one, and its owner where that is allowed. */
bool output_path_inherit(const OutputPath *path, int fd);
