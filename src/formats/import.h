/* Tells each input's format by its content and runs that format's reader into a sink. */
#pragma once

#include "base/params.h"
#include "formats/input.h"
#include "model/sink.h"

/* What the caller says of the builds, which goes before what the files say. Lent; may be NULL. */
typedef struct {
    const char *project, *site, *name, *group, *commit, *branch;
    int64_t start_ms; /* or BT_UNKNOWN */
    const char *repo; /* a git checkout that supplies commits' parents, times and subjects */
    /* For a part that names no build itself, such as Done.xml: what the submit URL says. */
    struct {
        const char *site, *name, *stamp, *subproject;
    } fallback;
    /* For a build of loose inputs, where neither the caller nor they say. */
    struct {
        const char *site, *name, *commit, *branch, *default_branch;
    } defaults;
    /* Done.xml's buildId is one of this store's, as it is when CTest talks to our server. */
    bool trust_build_id;
    /* Hears of each part once it is durable. */
    void (*stored)(void *context, const char *input_name, const char *kind, BtReceipt receipt);
    void *context;
} BtImportOptions;

/* Sets the options from `project` to `start_ms`, as the parameters of those names give them. */
bool bt_import_options_read(BtImportOptions *options, const BtParams *params, GError **error);

/* One call of `import`: its files that name no build of their own form one build. */
typedef struct BtImport BtImport;

BtImport *bt_import_new(BtSink *sink, const BtImportOptions *options);
void bt_import_free(BtImport *import);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtImport, bt_import_free)

/* Stores one input, whole or not at all. */
bool bt_import_input(BtImport *import, BtInput *input, GError **error);
/* Stores files, and the files of known formats in folders, in an order that suits them. A bad
 * file does not stop the others: each is reported, and then the call fails. */
bool bt_import_paths(BtImport *import, const char *const *paths, GError **error);

typedef enum {
    BT_FORMAT_LOOSE,        /* as a rule it names no build: see formats/join.h */
    BT_FORMAT_LOOSE_LAST,   /* too bulky to hold, so read once the newest build is known */
    BT_FORMAT_HOSTS,        /* it names its build, which loose inputs may join */
    BT_FORMAT_STANDS_ALONE, /* it names its build */
    BT_FORMAT_LISTS_JOBS,   /* it names its builds, and no one name can stand for them all */
    BT_FORMAT_RELAYS,       /* its parts come from another import, which has settled their builds */
} BtFormatRole;

/* For a reader: one of these is a row of the table in formats/formats.c. */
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
