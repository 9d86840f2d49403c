/* The storing sink: steps go to a stage, and each part takes the stage into the database. */
#include "store/copied_parts.h"
#include "store/decide.h"
#include "store/internal.h"
#include "store/merge.h"
#include "store/revisions.h"
#include "store/spooled_tests.h"

typedef struct {
    BtSink base;
    BtStore *store;
    BtStage *stage;
    bool writing;
} StoreSink;

static BtStage *stage_of(BtSink *sink)
{
    StoreSink *self = (StoreSink *)sink;

    if (!self->stage)
        self->stage = bt_stage_new();
    return self->stage;
}

static void take_folders(BtSink *sink, const char *source_dir, const char *binary_dir)
{
    bt_stage_folders(stage_of(sink), source_dir, binary_dir);
}

static void take_section(BtSink *sink, const BtSection *section)
{
    bt_stage_section(stage_of(sink), section);
}

static void take_target(BtSink *sink, const BtTarget *target)
{
    bt_stage_target(stage_of(sink), target);
}

static void take_command(BtSink *sink, const BtCommand *command)
{
    bt_stage_command(stage_of(sink), command);
}

static void take_test(BtSink *sink, const BtTest *test)
{
    bt_spooled_tests_add(stage_of(sink), test);
}

static void take_header(BtSink *sink, const BtHeader *header)
{
    bt_stage_header(stage_of(sink), header);
}

static void take_diagnostic(BtSink *sink, const BtDiagnostic *diagnostic)
{
    bt_stage_diagnostic(stage_of(sink), diagnostic);
}

static void take_file(BtSink *sink, const BtFile *file)
{
    bt_stage_file(stage_of(sink), file, BT_STEP_BUILD, 0);
}

static void take_evidence(BtSink *sink, const BtEvidence *evidence)
{
    bt_stage_evidence(stage_of(sink), evidence);
}

/* One part takes its locks in a fixed order. Records and revisions come many to a transaction, in
 * any order, so they would deadlock with others unless they were written alone. */
static BtStore *start_writing(StoreSink *self, bool one_of_many)
{
    if (!self->writing)
        bt_db_begin(self->store->db, one_of_many ? BT_DB_EXCLUSIVE : BT_DB_WRITE);
    self->writing = true;
    if (!self->store->scope.writes)
        bt_db_fail(self->store->db, BT_ERROR_DENIED, "no permission to write to the store");
    return self->store;
}

static bool take_part(BtSink *sink, const BtPart *part, BtReceipt *receipt, GError **error)
{
    StoreSink *self = (StoreSink *)sink;
    BtStore *store = start_writing(self, part->merge == BT_MERGE_REPLACE);
    BtReceipt result = part->merge == BT_MERGE_PROBE ? bt_copied_parts_probe(store, part)
                                                     : bt_merge_part(store, part, stage_of(sink));

    g_clear_pointer(&self->stage, bt_stage_free);
    if (receipt)
        *receipt = result;
    return bt_db_check(self->store->db, error);
}

static bool take_revision(BtSink *sink, const char *project, const BtRevision *revision,
                          GError **error)
{
    StoreSink *self = (StoreSink *)sink;

    bt_merge_revision(start_writing(self, true), project, revision);
    return bt_db_check(self->store->db, error);
}

static bool take_decision(BtSink *sink, const BtDecision *decision, GError **error)
{
    StoreSink *self = (StoreSink *)sink;

    if (!bt_decision_check(decision, error))
        return false;
    bt_merge_decision(start_writing(self, true), decision);
    return bt_db_check(self->store->db, error);
}

static bool finish(BtSink *sink, bool keep, GError **error)
{
    StoreSink *self = (StoreSink *)sink;
    bool was_writing = self->writing;

    g_clear_pointer(&self->stage, bt_stage_free);
    self->writing = false;
    if (was_writing && !keep)
        bt_db_rollback(self->store->db);
    return !was_writing || !keep || bt_db_end(self->store->db, error);
}

static void free_sink(BtSink *sink)
{
    finish(sink, false, NULL);
    g_free(sink);
}

BtSink *bt_store_sink_new(BtStore *store)
{
    StoreSink *self = g_new0(StoreSink, 1);

    self->base = (BtSink){
        .folders = take_folders,
        .section = take_section,
        .target = take_target,
        .command = take_command,
        .test = take_test,
        .header = take_header,
        .diagnostic = take_diagnostic,
        .file = take_file,
        .evidence = take_evidence,
        .part = take_part,
        .revision = take_revision,
        .decision = take_decision,
        .finish = finish,
        .free = free_sink,
    };
    self->store = store;
    return &self->base;
}
