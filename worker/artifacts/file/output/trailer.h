/* trailer.h: the property `trailer`, and the tally of what was written, which fills it in. */
#pragma once
#include "worker/artifacts/catalog.h"
#include "worker/artifacts/file/output/number.h"

enum { MOST_TRAILER_SUMS = 32, WIDEST_PLACEHOLDER = 100 };

/* All zeros is the tally of nothing. */
typedef struct {
    uint64_t count;
    uint64_t seen; /* a bit for each sum whose column some item had */
    BatchValue sums[MOST_TRAILER_SUMS];
} Tally;

typedef struct Trailer Trailer;

/* `columns` is the writer's property of that name, or NULL. Fails with batch.config. */
Trailer *trailer_new(const char *text, const char *columns, GError **error);
void trailer_free(Trailer *trailer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trailer, trailer_free)

/* A sum that no item adds to is then zero, and not a slip in its name. That holds anyway for those in `columns`. */
void trailer_trust_names(Trailer *trailer);

/* For the catalog: refuses a writer's properties if their trailer could never be filled in. */
bool trailer_check_properties(const GivenProperty *given, size_t count, GError **error);

/* Fails with batch.data.value if a value to add is no number, and with batch.limit if a sum overflows. The tally is
 * then as it was. */
bool trailer_count(Trailer *trailer, const BatchValue *item, Tally *tally, GError **error);

/* A tally in a checkpoint has the same size for any values, and says which columns it sums. */
size_t trailer_tally_size(const Trailer *trailer);
void trailer_save_tally(const Trailer *trailer, const Tally *tally, char *saved);

/* Adds a saved tally to `tally`. Fails if it was saved for other sums, or with no trailer. */
bool trailer_add_tally(const Trailer *trailer, BatchBytes saved, Tally *tally, GError **error);

/* Appends the encoded line, without a line end. */
bool trailer_fill(const Trailer *trailer, const Tally *tally, OutputEncoder *encoder, GString *bytes, GError **error);
