/* template.h: the syntax of substitution. A template is a row of pieces, each plain text or one expression. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *start, *end;
} Slice;

typedef enum { JOB_PARAMETERS, JOB_PROPERTIES, SYSTEM_PROPERTIES, PARTITION_PLAN, JOB_CONTEXT, PLAIN_TEXT } PieceKind;

typedef struct {
    PieceKind kind;
    Slice text;     /* of an expression, from "#{" to "}" */
    Slice name;     /* what it asks for */
    Slice fallback; /* itself a template; starts at NULL if there is no default */
} Piece;

Slice slice_of(const char *text);
char *slice_copy(Slice slice);

/* Takes the first piece off `rest`, which is not empty. Fails with batch.config, leaving `rest` where the fault is. */
bool template_next(Slice *rest, Piece *piece, GError **error);

bool template_has_expressions(const char *text);
