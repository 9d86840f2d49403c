#include "base/log.h"
#include "formats/stream.h"
#include "formats/stream/evidence.h"
#include "formats/stream/layout.h"

#include <string.h>

typedef struct {
    BtRecordSink taker;
    BtStreamDeliver deliver;
    void *context;
    BtSpool *batch; /* NULL until something is written */
    guint parts;
    GString *record;
    GArray *receipts;
    GError *failure; /* of a step, kept for the next call that can fail */
} StreamSink;

static void put_number(GString *out, guint64 number, size_t size)
{
    guint64 bytes = GUINT64_TO_LE(number);

    g_string_append_len(out, (const char *)&bytes, (gssize)size);
}

static void put_bytes(GString *out, const void *bytes, size_t size)
{
    put_number(out, size, BT_STREAM_COUNT_BYTES);
    g_string_append_len(out, bytes, (gssize)size);
}

static void put_text(GString *out, const char *text)
{
    put_bytes(out, text, text ? strlen(text) + 1 : 0);
}

static void put_texts(GString *out, const char *const *texts)
{
    put_number(out, texts ? g_strv_length((char **)texts) : 0, BT_STREAM_COUNT_BYTES);
    for (; texts && *texts; texts++)
        put_text(out, *texts);
}

size_t bt_field_size(const BtField *field, const void *value)
{
    const void *member = (const char *)value + field->offset,
               *count = (const char *)value + field->count_offset;

    switch (field->type) {
    case BT_FIELD_TEXT:
    case BT_FIELD_JSON:
    case BT_FIELD_TEXTS:
        return *(const void *const *)member ? sizeof(void *) : 0;
    case BT_FIELD_INTEGER:
    case BT_FIELD_MS:
        return bt_known(*(const int64_t *)member) ? sizeof(int64_t) : 0;
    case BT_FIELD_SECONDS:
        return isnan(*(const double *)member) ? 0 : sizeof(double);
    case BT_FIELD_BYTES:
    case BT_FIELD_ARRAY:
        return *(const size_t *)count ? sizeof(void *) : 0;
    default:
        return 0;
    }
}

void bt_stream_encode(GString *out, const BtLayout *layout, const void *value)
{
    size_t needed = out->len;

    for (const BtField *field = layout->fields; field->name; field++) {
        const void *member = (const char *)value + field->offset;
        const void *count = (const char *)value + field->count_offset;
        guint64 bits;

        switch (field->type) {
        case BT_FIELD_TEXT:
        case BT_FIELD_REQUIRED_TEXT:
        case BT_FIELD_JSON:
            put_text(out, *(const char *const *)member);
            break;
        case BT_FIELD_TEXTS:
            put_texts(out, *(const char *const *const *)member);
            break;
        case BT_FIELD_INTEGER:
        case BT_FIELD_MS:
        case BT_FIELD_SECONDS:
            memcpy(&bits, member, sizeof bits);
            put_number(out, bits, BT_STREAM_NUMBER_BYTES);
            break;
        case BT_FIELD_CHOICE:
            put_number(out, *(const unsigned *)member, BT_STREAM_NUMBER_BYTES);
            break;
        case BT_FIELD_FLAG:
            put_number(out, *(const bool *)member, BT_STREAM_NUMBER_BYTES);
            break;
        case BT_FIELD_DIGEST:
            g_string_append_len(out, member, sizeof(BtDigest));
            break;
        case BT_FIELD_BYTES:
            put_bytes(out, *(const void *const *)member, *(const size_t *)count);
            break;
        case BT_FIELD_ARRAY:
            put_number(out, *(const size_t *)count, BT_STREAM_COUNT_BYTES);
            for (size_t i = 0; i < *(const size_t *)count; i++)
                bt_stream_encode(out, field->items,
                                 *(const char *const *)member + i * field->items->size);
            break;
        }
        if (!field->is_optional || bt_field_size(field, value) > 0)
            needed = out->len;
    }
    g_string_truncate(out, needed);
}

static void spool(StreamSink *self, const void *bytes, size_t size)
{
    if (!self->failure)
        bt_spool_write(self->batch, bytes, size, &self->failure);
}

static void put_record(BtSink *sink, BtRecordKind kind, const void *value)
{
    static const char first_line[] = BT_STREAM_MAGIC BT_STREAM_VERSION "\n";
    StreamSink *self = (StreamSink *)sink;

    if (!self->batch) {
        self->batch = bt_spool_new();
        spool(self, first_line, strlen(first_line));
    }
    bt_stream_encode(g_string_truncate(self->record, 0), &bt_stream_layouts[kind], value);
    if (self->record->len > BT_STREAM_MAX_RECORD && kind == BT_RECORD_EVIDENCE) {
        bt_note("The evidence is not sent, since it exceeds %d bytes", BT_STREAM_MAX_RECORD);
        return;
    }
    if (self->record->len > BT_STREAM_MAX_RECORD && !self->failure)
        bt_fail(&self->failure, BT_ERROR_LIMIT, "a %s exceeds the limit of %d bytes",
                bt_stream_layouts[kind].name, BT_STREAM_MAX_RECORD);

    guint64 head = GUINT64_TO_LE((guint64)self->record->len << 8 | kind);
    spool(self, &head, 1 + BT_STREAM_COUNT_BYTES);
    spool(self, self->record->str, self->record->len);
}

static bool take_part(BtSink *sink, const BtPart *part, BtReceipt *receipt, GError **error)
{
    StreamSink *self = (StreamSink *)sink;

    put_record(sink, BT_RECORD_PART, part);
    self->parts++;
    *receipt = (BtReceipt){.build_id = BT_UNKNOWN};
    return bt_check(self->failure, error);
}

static bool take_revision(BtSink *sink, const char *project, const BtRevision *revision,
                          GError **error)
{
    put_record(sink, BT_RECORD_REVISION, &(BtRevisionCall){project, *revision});
    if (revision->knows_files)
        put_record(sink, BT_RECORD_COMMIT_FILES, &(BtRevisionCall){project, *revision});
    return bt_check(((StreamSink *)sink)->failure, error);
}

static bool take_decision(BtSink *sink, const BtDecision *decision, GError **error)
{
    put_record(sink, BT_RECORD_DECISION, decision);
    return bt_check(((StreamSink *)sink)->failure, error);
}

static bool send_batch(StreamSink *self, GError **error)
{
    put_record(&self->taker.base, BT_RECORD_END, "");
    if (!bt_check(self->failure, error) ||
        !self->deliver(self->context, self->batch, self->receipts, error))
        return false;
    return self->receipts->len == self->parts ||
           bt_fail(error, BT_ERROR_INPUT, "%u parts were sent, but %u were acknowledged",
                   self->parts, self->receipts->len);
}

static bool finish(BtSink *sink, bool keep, GError **error)
{
    StreamSink *self = (StreamSink *)sink;

    g_array_set_size(self->receipts, 0);
    bool ok = !keep || !self->batch || send_batch(self, error);
    g_clear_pointer(&self->batch, bt_spool_free);
    g_clear_error(&self->failure);
    self->parts = 0;
    return ok;
}

static BtReceipt late_receipt(BtSink *sink, size_t index)
{
    return g_array_index(((StreamSink *)sink)->receipts, BtReceipt, index);
}

static void free_sink(BtSink *sink)
{
    StreamSink *self = (StreamSink *)sink;

    finish(sink, false, NULL);
    g_string_free(self->record, true);
    g_array_unref(self->receipts);
    g_free(self);
}

BtSink *bt_stream_sink_new(BtStreamDeliver deliver, void *context)
{
    StreamSink *self = g_new(StreamSink, 1);

    *self = (StreamSink){
        .taker = {{.evidence = bt_evidence_call_take,
                   .part = take_part,
                   .revision = take_revision,
                   .decision = take_decision,
                   .finish = finish,
                   .late_receipt = late_receipt,
                   .free = free_sink},
                  put_record},
        .deliver = deliver,
        .context = context,
        .record = g_string_new(NULL),
        .receipts = g_array_new(false, false, sizeof(BtReceipt)),
    };
    bt_record_sink_init(&self->taker);
    return &self->taker.base;
}
