/* What a chart says about each of its points: the values there, and the changes that begin there.
 */
#pragma once

#include "pages/layers.h"

/* A tooltip's text. `among` is how many points share it. */
char *bt_describe_point(const BtLayers *layers, guint index, guint among);

/* The changes that begin at one point and go one way. */
typedef struct {
    guint point;
    bool slower;
    bool accepted;      /* all of them are */
    bool paired;        /* the point also has a mark that goes the other way */
    GString *sentences; /* one on each line */
    const char *url;    /* of the first; lent */
    double seconds;     /* the largest of the build's or a section's wall time, unsigned; or 0 */
} BtMark;

/* BtMark, for those of the BtFindingRow whose commit is shown. */
GArray *bt_marks_new(const BtLayers *layers, const GPtrArray *changes);
