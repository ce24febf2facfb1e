/* frame.h: finds the records of an XML file, and checks that the elements around them open and close in pairs. */
#pragma once
#include "worker/artifacts/file/document.h"

/* What the top of a file says. All zeros is ready for xml_frame_open(). */
typedef struct {
    char *element;  /* the records' name */
    char *root;     /* NULL if the file is empty */
    GStrv parents;  /* of the first record */
    bool inferred;  /* no `element` was given, so the root's children must all have one name */
    uint64_t first; /* the first record's offset */
} XmlFrame;

/* The elements that are open around the place where the input stands. */
typedef struct {
    const XmlFrame *frame;
    GPtrArray *open;
    bool has_found; /* a record, and so has come to this place by itself */

    /* It began after the first record, and knows of no element that was open there but the root. So an end tag of the
     * root's name may be another's, and leaves the root in `open`. */
    bool midway;
    bool may_end; /* such a tag was the last */
} XmlWalk;

/* Goes from the top of a file to its first record. With `must_match`, a file that has other elements must have one. */
bool xml_frame_open(XmlFrame *frame, const char *element, bool must_match, Input *input, GError **error);
void xml_frame_clear(XmlFrame *frame);

/* The input stands at a record, or at the end. */
XmlWalk xml_walk_start(const XmlFrame *frame, const Input *input);
void xml_walk_clear(XmlWalk *walk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(XmlWalk, xml_walk_clear)

/* Its state is an XmlWalk. */
extern const DocumentFraming xml_framing;
