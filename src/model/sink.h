/* The interface between formats and the store: a reader knows no database, a sink knows no syntax.
 *
 * A reader gives a part's steps in document order and then the part itself, and may go on to
 * further parts. Whoever ran the reader ends with `finish`: nothing is kept before that, so a file
 * is stored whole or not at all. Taking a step cannot fail; what goes wrong shows in `part`. */
#pragma once

#include "base/error.h"
#include "model/decision.h"
#include "model/evidence.h"
#include "model/part.h"
#include "model/step.h"

typedef struct BtSink BtSink;

/* An implementation has this as its first member. */
struct BtSink {
    /* Comes before the commands, whose keys are relative to these. Either may be NULL. */
    void (*folders)(BtSink *sink, const char *source_dir, const char *binary_dir);
    void (*section)(BtSink *sink, const BtSection *section);
    /* Gives a target its type and labels, before or after the commands that name it. */
    void (*target)(BtSink *sink, const BtTarget *target);
    void (*command)(BtSink *sink, const BtCommand *command);
    void (*test)(BtSink *sink, const BtTest *test);
    void (*header)(BtSink *sink, const BtHeader *header);
    void (*diagnostic)(BtSink *sink, const BtDiagnostic *diagnostic);
    void (*file)(BtSink *sink, const BtFile *file);
    /* At most once a part. Its commands may be of this part, an earlier or a later one. */
    void (*evidence)(BtSink *sink, const BtEvidence *evidence);
    /* Takes every step given since the last part as this one's. */
    bool (*part)(BtSink *sink, const BtPart *part, BtReceipt *receipt, GError **error);
    /* Tells of a commit that may have no build. `project` may be NULL. */
    bool (*revision)(BtSink *sink, const char *project, const BtRevision *revision, GError **error);
    bool (*decision)(BtSink *sink, const BtDecision *decision, GError **error);
    /* Makes all that came since the last call durable, or drops it. The sink can be used again. */
    bool (*finish)(BtSink *sink, bool keep, GError **error);
    /* NULL, unless receipts are known only once `finish` has kept the parts: then it gives that of
     * the part at `index` among them. */
    BtReceipt (*late_receipt)(BtSink *sink, size_t index);
    void (*free)(BtSink *sink);
};

/* Keeps what a reader gave if it was `ok`, else drops that and leaves the reader's error alone. */
static inline bool bt_sink_finish(BtSink *sink, bool ok, GError **error)
{
    return sink->finish(sink, ok, ok ? error : NULL) && ok;
}

static inline void bt_sink_free(BtSink *sink)
{
    sink->free(sink);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtSink, bt_sink_free)
