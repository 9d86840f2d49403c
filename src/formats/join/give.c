/* Gives the joined steps to the sink, and then the part that says which build they are. */
#include "base/log.h"
#include "base/text.h"
#include "formats/join/internal.h"

/* The order in which inputs are named makes no difference to a sum. */
static void add_digest(BtDigest *sum, BtDigest digest)
{
    unsigned carry = 0;

    for (size_t i = 0; i < sizeof sum->bytes; i++, carry >>= 8) {
        carry += sum->bytes[i] + digest.bytes[i];
        sum->bytes[i] = (unsigned char)carry;
    }
}

/* A part with no stamp is a whole build: the same again if content and options are the same. */
static bool give_part(BtJoin *join, BtPart *part, BtReceipt *receipt, GError **error)
{
    const BtImportOptions *options = join->options;
    g_autofree char *stamp = NULL;

    if (!part->stamp) {
        BtImportOptions settled = *options;

        part->site = bt_or(part->site, options->defaults.site);
        part->name = bt_or(part->name, options->defaults.name);
        part->branch = bt_or(part->branch, options->defaults.branch);
        part->default_branch = bt_or(part->default_branch, options->defaults.default_branch);
        part->revision.sha = bt_or(part->revision.sha, options->defaults.commit);
        settled.branch = bt_or(options->branch, part->branch);
        settled.commit = bt_or(options->commit, part->revision.sha);
        part->digest = bt_import_digest(part->digest, &settled);
        part->stamp = stamp = bt_digest_base64(part->digest);
    }
    return bt_check(join->failure, error) && join->sink->part(join->sink, part, receipt, error);
}

static void give_step(BtJoin *join, BtRecordKind kind, const void *step)
{
    if (step)
        bt_stream_layouts[kind].give(join->sink, step, NULL);
    bt_join_unload(join);
}

static void give_headers(BtJoin *join, const BtHeaderSums *sums)
{
    g_autoptr(GPtrArray) headers = sums ? bt_header_sums_list(sums, true) : NULL;

    for (guint i = 0; headers && i < headers->len; i++)
        join->sink->header(join->sink, headers->pdata[i]);
}

bool bt_join_pass_on(BtJoin *join, const BtPart *given, BtReceipt *receipt, GError **error)
{
    BtPart part = *given;

    join->sink->folders(join->sink, join->reading.source_dir, join->reading.binary_dir);
    for (guint i = join->reading.first; i < join->records->len; i++) {
        const BtJoinRecord *record = bt_join_record(join, i);

        give_step(join, record->kind, bt_join_load(join, record));
    }
    give_headers(join, join->new_headers);
    g_clear_pointer(&join->new_headers, bt_header_sums_free);
    return give_part(join, &part, receipt, error);
}

/* What has been given for one part. */
typedef struct {
    GHashTable *targets; /* the set of those that commands have named */
    BtDigest digest;
    guint steps;
    bool failed;
} Given;

static void note_step(BtJoin *join, const BtJoinRecord *record, Given *given)
{
    g_string_printf(join->scratch, "%s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT,
                    bt_or(record->keys, ""), record->start_ms, record->duration_ms);
    add_digest(&given->digest, bt_digest(join->scratch->str, join->scratch->len));
    given->steps++;
}

static void note_command(const BtJoinRecord *record, const BtCommand *command, Given *given)
{
    if (command->target && !g_hash_table_contains(given->targets, command->target))
        g_hash_table_add(given->targets, g_strdup(command->target));
    given->failed |= bt_known(command->result) && command->result != 0 && !record->runs_tests;
}

static void give_steps(BtJoin *join, bool of_tests, Given *given)
{
    for (guint i = 0; i < join->records->len; i++) {
        const BtJoinRecord *record = bt_join_record(join, i);
        const BtJoinInput *input = bt_join_input_of(join, record);

        if (record->left_out || record->follows || input->left_out ||
            input->source == BT_SOURCE_HOST || record->kind == BT_RECORD_PART ||
            record->kind == BT_RECORD_TARGET ||
            (record->kind == BT_RECORD_TEST || record->runs_tests) != of_tests)
            continue;
        bool is_command = record->kind == BT_RECORD_COMMAND;
        void *step = is_command ? bt_join_load_command(join, record) : bt_join_load(join, record);
        if (!step)
            return;
        if (is_command)
            note_command(record, step, given);
        else
            bt_join_merge(join, record, step);
        if (join->host != BT_JOIN_NONE)
            note_step(join, record, given);
        give_step(join, record->kind, step);
    }
}

/* Each target once. Of those that were not built, only a table's: that is what it is for. */
static void give_targets(BtJoin *join, const Given *given)
{
    g_autoptr(GHashTable) merged = g_hash_table_new(bt_text_hash, g_str_equal);
    g_autoptr(GPtrArray) targets = g_ptr_array_new();

    for (BtJoinSource source = 0; source < BT_SOURCES; source++) {
        for (guint i = join->records->len; i-- > 0;) {
            const BtJoinRecord *record = bt_join_record(join, i);

            if (!bt_join_is_live(record, BT_RECORD_TARGET) ||
                bt_join_input_of(join, record)->source != source ||
                !(source == BT_SOURCE_TABLE || g_hash_table_contains(given->targets, record->keys)))
                continue;
            BtTarget *known = g_hash_table_lookup(merged, record->keys);
            BtTarget *target = known && known->cmake_type ? NULL : bt_join_load(join, record);
            if (target && known) {
                bt_join_fill(&bt_stream_layouts[BT_RECORD_TARGET], known, target);
            } else if (target) {
                g_hash_table_insert(merged, (char *)record->keys, target);
                g_ptr_array_add(targets, target);
            }
        }
    }
    for (guint i = targets->len; i-- > 0;)
        join->sink->target(join->sink, targets->pdata[i]);
    bt_join_unload(join);
}

/* Takes what the loose parts state, such as a commit. The text lasts until the next unload. */
static BtPart loose_part(BtJoin *join)
{
    BtPart part = BT_PART_INIT;

    for (guint i = 0; i < join->inputs->len; i++) {
        const BtJoinInput *input = bt_join_input(join, i);

        if (input->source == BT_SOURCE_HOST || input->left_out)
            continue;
        guint mark = join->loaded->len;
        const BtPart *own = bt_join_load(join, bt_join_record(join, input->end - 1));
        if (!own)
            break;
        part.kind = !part.kind || part.kind == input->kind ? input->kind : "joined";
        part.failed |= own->failed && !input->has_stale;
        add_digest(&part.digest, input->digest);
        if (!bt_join_fill(&bt_stream_layouts[BT_RECORD_PART], &part, own))
            g_ptr_array_set_size(join->loaded, (gint)mark);
    }
    part.start_ms = part.end_ms = BT_UNKNOWN;
    part.seconds = NAN;
    return part;
}

static bool give_own_build(BtJoin *join, Given *given, GError **error)
{
    BtReceipt receipt;

    give_steps(join, true, given);

    BtPart part = loose_part(join);
    part.failed |= given->failed;
    part.finishes = true;
    bt_join_time(join, &part);
    return give_part(join, &part, &receipt, error);
}

/* Known by its steps, so that these are not added again when the folder has gained other files. */
static bool append_to_host(BtJoin *join, Given *given, bool of_tests, GError **error)
{
    const BtJoinInput *input = bt_join_input(join, join->host);
    const BtPart *host = bt_join_load(join, bt_join_record(join, input->end - 1));
    BtPart part = BT_PART_INIT;
    BtReceipt receipt;

    if (!host)
        return bt_check(join->failure, error);
    part.kind = of_tests ? "joined tests" : "joined";
    part.digest = given->digest;
    part.merge = BT_MERGE_APPEND;
    part.project = host->project;
    part.site = host->site;
    part.name = host->name;
    part.stamp = host->stamp;
    part.group = host->group;
    /* A job's exit code is the last word on it. */
    part.failed = given->failed && !bt_equal(input->kind, "timings");
    if (!join->host_has_times && !of_tests)
        bt_join_time(join, &part);
    return give_part(join, &part, &receipt, error);
}

static bool is_empty(const BtJoin *join)
{
    for (guint i = 0; i < join->inputs->len; i++) {
        const BtJoinInput *input = bt_join_input(join, i);

        if (input->source != BT_SOURCE_HOST && !input->left_out)
            return false;
    }
    return true;
}

bool bt_join_give(BtJoin *join, GError **error)
{
    g_autoptr(GHashTable) targets = g_hash_table_new_full(bt_text_hash, g_str_equal, g_free, NULL);
    Given given = {targets}, tests = {targets};
    BtDigest keys;

    if (join->stale > 0)
        bt_note("Left out %u %s of earlier builds", join->stale,
                join->stale == 1 ? "record" : "records");
    if (is_empty(join))
        return bt_check(join->failure, error);
    g_hash_table_remove_all(join->commands);
    g_clear_pointer(&join->tails, g_hash_table_unref);
    join->sink->folders(join->sink, join->source_dir, join->binary_dir);
    give_steps(join, false, &given);
    give_targets(join, &given);
    give_headers(join, join->headers);
    bool has_evidence = bt_join_give_evidence(join, &keys);
    if (join->host == BT_JOIN_NONE)
        return give_own_build(join, &given, error);
    if (has_evidence && given.steps == 0)
        add_digest(&given.digest, keys);
    if ((given.steps > 0 || join->headers || has_evidence) &&
        !append_to_host(join, &given, false, error))
        return false;
    give_steps(join, true, &tests);
    return tests.steps == 0 ? bt_check(join->failure, error)
                            : append_to_host(join, &tests, true, error);
}
