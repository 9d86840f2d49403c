/* What a reader of one outside format provides. */
#pragma once

#include "formats/input.h"
#include "model/sink.h"

typedef enum {
    BT_FORMAT_UNATTACHED,      /* it usually names no build: see formats/join.h */
    BT_FORMAT_UNATTACHED_LAST, /* too large to keep in memory, so read once the newest build is
                                  known */
    BT_FORMAT_OWNER,           /* it names its build, and unattached inputs may join it */
    BT_FORMAT_STANDALONE,      /* it names its build */
    BT_FORMAT_LISTS_JOBS,      /* it names its builds, and they cannot share one name */
    BT_FORMAT_FORWARDED, /* its parts come from another import, which has chosen their builds */
} BtFormatRole;

/* A row of the table in formats/formats.c. */
typedef struct {
    const char *name;
    bool (*recognises)(const BtInput *input);
    /* Gives steps and parts to `sink`, but does not finish it. */
    bool (*read)(BtInput *input, BtSink *sink, GError **error);
    BtFormatRole role;
    /* Builds leave these files behind. For one found in a folder, an error is only a warning, and
     * BT_ERROR_NOT_FOUND (it turned out to be something else) is ignored. */
    bool is_build_artifact;
} BtFormat;

/* Ends the reading of an input that is one part, and is known by its bytes. */
static inline bool bt_format_give_part(BtSink *sink, BtPart part, const char *kind,
                                       const BtInput *input, GError **error)
{
    part.kind = kind;
    part.digest = bt_input_digest(input);
    return sink->part(sink, &part, &(BtReceipt){0}, error);
}

/* Calls the format's reader, and ends it once a build has more than bt_limits.steps. */
bool bt_format_read(const BtFormat *format, BtInput *input, BtSink *sink, GError **error);
