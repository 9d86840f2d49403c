/* Every reader's steps pass through here, so none can fill the memory with those of one build. */
#include "formats/format.h"

#include "base/deadline.h"
#include "base/limits.h"
#include "formats/stream/layout.h"

typedef struct {
    BtRecordSink taker;
    BtSink *inner;
    BtInput *input;
    int64_t steps;
    GError *failure;
} Counter;

static void take_record(BtSink *sink, BtRecordKind kind, const void *value)
{
    Counter *self = (Counter *)sink;

    self->steps += kind != BT_RECORD_FOLDERS;
    if (!self->failure && bt_check_steps(self->steps, &self->failure) &&
        bt_deadline_check(&self->failure))
        bt_stream_layouts[kind].give(self->inner, value, NULL);
    else
        bt_input_stop(self->input);
}

static void take_evidence(BtSink *sink, const BtEvidence *evidence)
{
    ((Counter *)sink)->inner->evidence(((Counter *)sink)->inner, evidence);
}

static bool take_part(BtSink *sink, const BtPart *part, BtReceipt *receipt, GError **error)
{
    Counter *self = (Counter *)sink;

    /* Parts that name no build are joined into one. The store adds up the others. */
    if (part->stamp || part->site || part->name)
        self->steps = 0;
    return bt_check(self->failure, error) && self->inner->part(self->inner, part, receipt, error);
}

static bool take_revision(BtSink *sink, const char *project, const BtRevision *revision,
                          GError **error)
{
    return ((Counter *)sink)->inner->revision(((Counter *)sink)->inner, project, revision, error);
}

static bool take_decision(BtSink *sink, const BtDecision *decision, GError **error)
{
    return ((Counter *)sink)->inner->decision(((Counter *)sink)->inner, decision, error);
}

bool bt_format_read(const BtFormat *format, BtInput *input, BtSink *sink, GError **error)
{
    Counter self = {{{.evidence = take_evidence,
                      .part = take_part,
                      .revision = take_revision,
                      .decision = take_decision},
                     take_record},
                    sink,
                    input};
    GError *failure = NULL;

    bt_record_sink_init(&self.taker);
    bool ok = format->read(input, &self.taker.base, &failure);
    if (self.failure) {
        g_clear_error(&failure); /* it only says that the input has ended too soon */
        g_propagate_prefixed_error(error, self.failure, "%s: ", bt_input_name(input));
    } else if (failure) {
        g_propagate_error(error, failure);
    }
    return ok && !self.failure;
}
