/* What a reader of one outside format provides. */
#pragma once

#include "formats/input.h"
#include "model/sink.h"

typedef enum {
    BT_FORMAT_LOOSE,        /* as a rule it names no build: see formats/join.h */
    BT_FORMAT_LOOSE_LAST,   /* too bulky to hold, so read once the newest build is known */
    BT_FORMAT_HOSTS,        /* it names its build, which loose inputs may join */
    BT_FORMAT_STANDS_ALONE, /* it names its build */
    BT_FORMAT_LISTS_JOBS,   /* it names its builds, and no one name can stand for them all */
    BT_FORMAT_RELAYS,       /* its parts come from another import, which has settled their builds */
} BtFormatRole;

/* A row of the table in formats/formats.c. */
typedef struct {
    const char *name;
    bool (*recognises)(const BtInput *input);
    /* Gives steps and parts to `sink`, but does not finish it. */
    bool (*read)(BtInput *input, BtSink *sink, GError **error);
    BtFormatRole role;
    /* Builds leave these lying about. Of one that is found in a folder, a fault is only a
     * warning, and BT_ERROR_NOT_FOUND, for one that turns out to be something else, is nothing. */
    bool by_product;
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
