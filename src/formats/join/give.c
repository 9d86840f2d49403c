/* Gives the joined steps to the sink, and then the part that says which build they are. */
#include "formats/evidence/gather.h"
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

static bool give_part(BtJoin *join, const BtPart *part, GError **error)
{
    BtReceipt receipt;

    return bt_check(join->failure, error) && join->sink->part(join->sink, part, &receipt, error);
}

static void give_step(BtJoin *join, BtRecordKind kind, void *step)
{
    if (step && kind == BT_RECORD_COMMAND)
        ((BtCommand *)step)->launch_count = 0;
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

bool bt_join_forward(BtJoin *join, const BtPart *part, GError **error)
{
    join->sink->folders(join->sink, join->reading.source_dir, join->reading.binary_dir);
    for (guint i = join->reading.first; i < join->records->len; i++) {
        BtJoinRecord record = *bt_join_record(join, i);

        for (guint k = 0; k <= record.more; k++, record.offset = join->next_offset)
            give_step(join, record.kind, bt_join_load(join, &record));
    }
    give_headers(join, join->new_headers);
    g_clear_pointer(&join->new_headers, bt_header_sums_free);
    return give_part(join, part, error);
}

/* That of the outermost file that lies at the top of a build folder, or the one with its siblings.
 */
static char *found_dir(const BtJoin *join)
{
    char *found = NULL;

    BT_EACH (const BtJoinInput, input, join->inputs) {
        if (input->folder && (!found || input->has_sibling || bt_path_below(input->folder, found)))
            bt_join_narrow_dir(&found, input->folder);
    }
    return found;
}

static void gather(BtJoin *join, BtGatherer *gatherer, const BtJoinRecord *leader,
                   const BtCommand *command)
{
    const BtJoinInput *input = bt_join_input_of(join, leader);
    bool has_owner = input->source == BT_SOURCE_OWNER;
    const BtJoinRecord *logged = NULL;

    BT_EACH_IN_CHAIN (it, join, leader) {
        if (!logged && bt_join_source(it) == BT_SOURCE_NINJA && !it->left_out)
            logged = it;
    }
    bt_command_key(join->scratch, command, has_owner ? input->source_dir : join->source_dir,
                   has_owner ? input->binary_dir : join->binary_dir);
    bt_gatherer_add(gatherer, join->scratch->str, command,
                    logged ? bt_join_input_of(join, logged)->folder : NULL);
}

/* Adds the targets that commands name to the set. Returns whether any command fails the build. */
static bool give_steps(BtJoin *join, GHashTable *targets, BtGatherer *gatherer)
{
    bool failed = false;

    BT_EACH (const BtJoinRecord, record, join->records) {
        const BtJoinInput *input = bt_join_input_of(join, record);
        bool is_command = record->kind == BT_RECORD_COMMAND,
             has_owner = input->source == BT_SOURCE_OWNER;

        if (record->left_out || record->follows || input->left_out ||
            record->kind == BT_RECORD_PART || record->kind == BT_RECORD_TARGET ||
            (has_owner && !is_command))
            continue;
        void *step = bt_join_load_merged(join, record);
        if (step && is_command)
            gather(join, gatherer, record, step);
        /* The store has an owner's steps already, and lacks only what was joined to its commands.
         */
        if (has_owner && record->next == BT_JOIN_NONE)
            step = NULL;

        const BtCommand *command = is_command ? step : NULL;
        if (command && command->target && !g_hash_table_contains(targets, command->target))
            g_hash_table_add(targets, g_strdup(command->target));
        failed |= command && bt_known(command->result) && command->result != 0 &&
                  !record->runs_tests && !record->is_probe && !has_owner;
        give_step(join, record->kind, step);
        for (BtJoinRecord rest = *record; rest.more > 0; rest.more--) {
            rest.offset = join->next_offset;
            give_step(join, rest.kind, bt_join_load_merged(join, &rest));
        }
    }
    return failed;
}

/* Each target once. Of those that were not built, only a table's: that is what it is for. */
static void give_targets(BtJoin *join, GHashTable *built)
{
    g_autoptr(GHashTable) merged = g_hash_table_new(bt_text_hash, g_str_equal);
    g_autoptr(GPtrArray) targets = g_ptr_array_new();

    for (BtSource source = 0; source < BT_SOURCES; source++) {
        for (guint i = join->records->len; i-- > 0;) {
            const BtJoinRecord *record = bt_join_record(join, i);

            if (!bt_join_is_live(record, BT_RECORD_TARGET) ||
                bt_join_input_of(join, record)->source != source ||
                !(source == BT_SOURCE_TABLE || g_hash_table_contains(built, record->keys)))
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

/* Takes what the unattached parts state, such as a commit. The text lasts until the next unload. */
static BtPart unattached_part(BtJoin *join)
{
    BtPart part = BT_PART_INIT;

    BT_EACH (const BtJoinInput, input, join->inputs) {
        if (!input->left_out)
            add_digest(&part.digest, input->digest);
        if (input->source == BT_SOURCE_OWNER || input->left_out)
            continue;
        guint mark = join->loaded->len;
        const BtPart *own = bt_join_load(join, bt_join_record(join, input->end - 1));
        if (!own)
            break;
        part.kind = !part.kind || part.kind == input->kind ? input->kind : "joined";
        part.failed |= own->failed && !input->has_stale;
        if (!bt_join_fill(&bt_stream_layouts[BT_RECORD_PART], &part, own))
            g_ptr_array_set_size(join->loaded, (gint)mark);
    }
    part.start_ms = part.end_ms = BT_UNKNOWN;
    part.seconds = NAN;
    return part;
}

/* The owner says what build it is, and a job's exit code decides its status. */
static BtPart part_of_owner(BtJoin *join, const BtPart *unattached)
{
    const BtJoinInput *input = bt_join_input(join, join->owner);
    const BtPart *owner = bt_join_load(join, bt_join_record(join, input->end - 1));
    BtPart part = BT_PART_INIT;

    if (!owner)
        return part;
    part.kind = "joined";
    part.digest = unattached->digest;
    part.merge = BT_MERGE_APPEND;
    part.project = owner->project;
    part.site = owner->site;
    part.name = owner->name;
    part.stamp = owner->stamp;
    part.group = owner->group;
    part.start_ms = owner->start_ms; /* which tells the runs of one stamp apart */
    part.failed = unattached->failed && !bt_equal(input->kind, "timings");
    return part;
}

bool bt_join_give(BtJoin *join, int64_t loss_ms, guint *stale, GError **error)
{
    g_autoptr(GHashTable) targets = g_hash_table_new_full(bt_text_hash, g_str_equal, g_free, NULL);
    bool has_owner = join->owner != BT_JOIN_NONE, is_empty = !bt_known(join->stored_until_ms);

    *stale = join->stale;
    BT_EACH (const BtJoinInput, input, join->inputs)
        is_empty &= input->source == BT_SOURCE_OWNER || input->left_out;
    if (is_empty)
        return bt_check(join->failure, error);
    g_hash_table_remove_all(join->commands);
    g_clear_pointer(&join->tails, g_hash_table_unref);
    join->sink->folders(join->sink, join->source_dir, join->binary_dir);

    g_autofree char *found = found_dir(join);
    BtGatherFolders folders = {join->source_dir, join->binary_dir, found, join->is_local};
    BtGatherer *gatherer = bt_gatherer_new(&folders);
    bool failed = give_steps(join, targets, gatherer);
    give_targets(join, targets);
    give_headers(join, join->headers);
    bt_gatherer_give(gatherer, join->sink);

    BtPart part = unattached_part(join);
    part.kind = bt_or(part.kind, "joined");
    part.failed |= failed;
    part.merge = BT_MERGE_UNATTACHED;
    part.finishes = true;
    if (has_owner)
        part = part_of_owner(join, &part);
    if (!has_owner || !join->owner_has_times)
        bt_join_time(join, &part);
    /* A loss from long before is an earlier build's. */
    if (bt_known(loss_ms) && loss_ms + BT_LONGEST_PAUSE_MS >= part.start_ms) {
        part.details = BT_LOST_RECORDS;
        add_digest(&part.digest, bt_digest(part.details, strlen(part.details)));
    }
    return give_part(join, &part, error);
}
