/* One step out of a chain of records: each field comes from the best source that has it. */
#include "formats/join/internal.h"
#include "model/metric.h"

bool bt_join_fill(const BtLayout *layout, void *into, const void *from)
{
    bool filled = false;

    for (const BtField *field = layout->fields; field->name; field++) {
        size_t size = bt_field_size(field, into) ? 0 : bt_field_size(field, from);

        memcpy((char *)into + field->offset, (const char *)from + field->offset, size);
        if (size && field->count_offset)
            memcpy((char *)into + field->count_offset, (const char *)from + field->count_offset,
                   sizeof(size_t));
        filled |= size > 0;
    }
    return filled;
}

static void *copy_with_room(BtJoin *join, const void *items, size_t count, size_t room, size_t size)
{
    void *copy = g_malloc_n(count + room, size);

    g_ptr_array_add(join->loaded, copy);
    return count ? memcpy(copy, items, count * size) : copy;
}

static void add_measurements(BtJoin *join, const BtMeasurement **into, size_t *count,
                             const BtMeasurement *from, size_t from_count)
{
    if (from_count == 0 || *count == 0)
        return;

    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    BtMeasurement *all = copy_with_room(join, *into, *count, from_count, sizeof *all);
    for (size_t i = 0; i < *count; i++)
        g_hash_table_add(names, (char *)all[i].name);
    for (size_t i = 0; i < from_count; i++) {
        if (!g_hash_table_contains(names, from[i].name))
            all[(*count)++] = from[i];
    }
    *into = all;
}

static void merge_first_output(BtJoin *join, BtCommand *into, const BtJoinRecord *leader,
                               const BtCommand *from, const BtJoinRecord *follower)
{
    if (!leader->writes || !follower->writes)
        return;

    BtOutput *outputs = copy_with_room(join, into->outputs, into->output_count, 0, sizeof *outputs);
    into->outputs = outputs;
    if (!bt_known(outputs->size) && bt_equal(leader->keys, follower->keys))
        outputs->size = from->outputs->size;
    /* A key that holds the checkout's path would be another in the next pipeline. */
    if (bt_path_is_absolute(leader->keys) && !bt_path_is_absolute(follower->keys) &&
        g_str_has_suffix(leader->keys, follower->keys) &&
        bt_join_source(follower) != BT_SOURCE_TRACE)
        outputs->name = follower->keys;
}

static void merge_command(BtJoin *join, BtCommand *into, const BtJoinRecord *leader,
                          const BtCommand *from, const BtJoinRecord *follower)
{
    BtCommand theirs = *from;

    merge_first_output(join, into, leader, from, follower);
    add_measurements(join, &into->measurements, &into->measurement_count, from->measurements,
                     from->measurement_count);
    if (bt_equal(into->kind, "other"))
        into->kind = from->kind;
    /* It would change what the leader's relative names mean. */
    if (!bt_equal(theirs.working_dir, join->binary_dir))
        theirs.working_dir = NULL;
    bt_join_fill(&bt_stream_layouts[BT_RECORD_COMMAND], into, &theirs);
}

static void merge_commands(BtJoin *join, BtCommand *into, const BtJoinRecord *leader,
                           const GPtrArray *followers)
{
    BtSource measured_by = BT_SOURCES;

    for (guint i = followers->len; i-- > 0;) {
        const BtJoinRecord *follower = followers->pdata[i];
        BtSource source = bt_join_source(follower);
        const BtCommand *from = bt_join_load(join, follower);

        if (!from)
            return;
        /* What is one command to the leader may have been several to this source. */
        if (source == measured_by) {
            for (const BtMetric *it = &bt_metrics[BT_COMMAND_DURATION + 1]; it->column; it++)
                bt_command_set(
                    into, it,
                    bt_metric_add(it, bt_command_get(into, it), bt_command_get(from, it)));
        } else if (!bt_known(into->cpu_ms) && bt_known(from->cpu_ms)) {
            measured_by = source;
        }
        merge_command(join, into, leader, from, follower);
    }
}

static void merge_tests(BtJoin *join, BtTest *into, const BtJoinRecord *leader,
                        const GPtrArray *followers)
{
    bool is_hosted = bt_join_source(leader) == BT_SOURCE_HOST;

    /* CTest's own record has all that its JUnit file and its instrumentation have. */
    for (guint i = followers->len; i-- > 0 && !is_hosted;) {
        const BtTest *from = bt_join_load(join, followers->pdata[i]);

        if (!from)
            return;
        add_measurements(join, &into->measurements, &into->measurement_count, from->measurements,
                         from->measurement_count);
        bt_join_fill(&bt_stream_layouts[BT_RECORD_TEST], into, from);
    }
}

void *bt_join_load_merged(BtJoin *join, const BtJoinRecord *leader)
{
    void *step = bt_join_load(join, leader);
    g_autoptr(GPtrArray) followers = g_ptr_array_new();
    guint sources = leader->sources;

    BT_EACH_IN_CHAIN (follower, join, leader) {
        if (follower != leader && !follower->left_out) {
            g_ptr_array_add(followers, (void *)follower);
            sources |= follower->sources;
        }
    }
    int64_t joined = sources == 1u << BT_SOURCE_HOST ? BT_UNKNOWN : (int64_t)sources;
    if (step && leader->kind == BT_RECORD_TEST) {
        merge_tests(join, step, leader, followers);
        ((BtTest *)step)->sources = joined;
    } else if (step && leader->kind == BT_RECORD_COMMAND) {
        const char *own_dir = bt_join_input_of(join, leader)->binary_dir;
        BtCommand *command = step;

        merge_commands(join, command, leader, followers);
        command->sources = joined;
        /* Its names are relative to the folder of a build within the build. */
        if (own_dir && bt_nonempty(bt_path_below(join->binary_dir, own_dir)))
            command->working_dir = bt_or(command->working_dir, own_dir);
    }
    return step;
}

bool bt_join_each_step(BtJoin *join, const char *binary_dir, BtJoinVisitor visit, void *context,
                       GError **error)
{
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(guint));

    join->binary_dir = binary_dir;
    bt_join_make_keys(join, 0);
    bt_join_pair_repeats(join);
    for (BtSource source = 0; source < BT_SOURCES; source++) {
        BT_EACH (BtJoinRecord, record, join->records) {
            if (bt_join_source(record) == source && !record->follows)
                bt_join_match(join, record);
        }
    }
    BT_EACH (const BtJoinRecord, leader, join->records) {
        const void *step = leader->follows ? NULL : bt_join_load_merged(join, leader);

        g_array_set_size(members, 0);
        BT_EACH_IN_CHAIN (it, join, step ? leader : NULL)
            g_array_append_vals(members, &(guint){bt_join_index(join, it)}, 1);
        if (step)
            visit(context, leader->kind == BT_RECORD_TEST ? BT_STEP_TEST : BT_STEP_COMMAND, step,
                  members);
        bt_join_unload(join);
    }
    return bt_check(join->failure, error);
}
