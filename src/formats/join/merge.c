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

/* That of the figure which the bits at `shift` are for. */
static BtSource source_of(const BtCommand *command, const BtJoinRecord *record, int shift)
{
    return MAX(bt_join_source(record), (BtSource)(MAX(command->sources, 0) >> shift & 7));
}

static bool has_costs(const BtCommand *command)
{
    return bt_known(MAX(command->cpu_ms, MAX(command->peak_rss, command->page_faults)));
}

/* *best is the source of the costs so far. */
static void merge_costs(BtCommand *into, BtSource *best, const BtCommand *from, BtSource source,
                        bool adds)
{
    for (const BtMetric *it = &bt_metrics[BT_COMMAND_CPU]; it->column; it++) {
        int64_t own = bt_command_get(into, it), other = bt_command_get(from, it);

        if (adds || (source < *best && bt_known(other)))
            bt_command_set(into, it, adds ? bt_metric_add(it, own, other) : other);
    }
    *best = has_costs(from) ? MIN(*best, source) : *best;
}

/* *best is the source of its size so far. */
static void merge_output(BtOutput *into, BtSource *best, const BtJoinRecord *leader,
                         const BtCommand *from, const BtJoinRecord *follower)
{
    BtSource source = source_of(from, follower, BT_SIZE_SOURCE_SHIFT);

    if (source < *best && bt_known(from->outputs->size) && bt_equal(leader->keys, follower->keys)) {
        into->size = from->outputs->size;
        *best = source;
    }
    /* A key that holds the checkout's path would differ in the next pipeline. */
    if (bt_path_is_absolute(leader->keys) && !bt_path_is_absolute(follower->keys) &&
        g_str_has_suffix(leader->keys, follower->keys) &&
        bt_join_source(follower) != BT_SOURCE_TRACE)
        into->name = follower->keys;
}

/* Gives the bits that tell which figures are from worse sources. A stored command may be the
 * leader, and yet have a figure from a worse source than one that follows it. */
static int64_t merge_commands(BtJoin *join, BtCommand *into, const BtJoinRecord *leader,
                              const GPtrArray *followers)
{
    BtOutput *outputs = copy_with_room(join, into->outputs, into->output_count, 0, sizeof *outputs);
    BtSource costs = has_costs(into) ? source_of(into, leader, BT_COSTS_SOURCE_SHIFT) : BT_SOURCES;
    BtSource size = leader->writes && bt_known(outputs->size)
                        ? source_of(into, leader, BT_SIZE_SOURCE_SHIFT)
                        : BT_SOURCES;
    BtSource measured_by = BT_SOURCES;

    into->outputs = outputs;
    for (guint i = followers->len; i-- > 0;) {
        const BtJoinRecord *follower = followers->pdata[i];
        BtCommand *from = bt_join_load(join, follower);

        if (!from)
            break;
        /* What is one command to the leader may have been several to this source. */
        BtSource source = source_of(from, follower, BT_COSTS_SOURCE_SHIFT);
        bool adds = bt_join_source(follower) == measured_by;
        if (bt_known(from->cpu_ms) && (!bt_known(into->cpu_ms) || source < costs))
            measured_by = bt_join_source(follower);
        merge_costs(into, &costs, from, source, adds);
        if (leader->writes && follower->writes)
            merge_output(outputs, &size, leader, from, follower);
        add_measurements(join, &into->measurements, &into->measurement_count, from->measurements,
                         from->measurement_count);
        if (bt_equal(into->kind, "other"))
            into->kind = from->kind;
        /* It would change what the leader's relative names mean. */
        if (!bt_equal(from->working_dir, join->binary_dir))
            from->working_dir = NULL;
        bt_join_fill(&bt_stream_layouts[BT_RECORD_COMMAND], into, from);
    }
    return costs % BT_SOURCES << BT_COSTS_SOURCE_SHIFT | size % BT_SOURCES << BT_SIZE_SOURCE_SHIFT |
           (bt_known(into->start_ms) && !bt_known(leader->start_ms) ? BT_START_IS_BORROWED : 0);
}

static void merge_tests(BtJoin *join, BtTest *into, const BtJoinRecord *leader,
                        const GPtrArray *followers)
{
    bool has_owner = bt_join_source(leader) == BT_SOURCE_OWNER;

    /* CTest's own record has all that its JUnit file and its instrumentation have. */
    for (guint i = followers->len; i-- > 0 && !has_owner;) {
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
    int64_t joined = sources == 1u << BT_SOURCE_OWNER ? BT_UNKNOWN : (int64_t)sources;
    if (step && leader->kind == BT_RECORD_TEST) {
        merge_tests(join, step, leader, followers);
        ((BtTest *)step)->sources = joined;
    } else if (step && leader->kind == BT_RECORD_COMMAND) {
        const char *own_dir = bt_join_input_of(join, leader)->binary_dir;
        BtCommand *command = step;

        int64_t lesser = merge_commands(join, command, leader, followers);
        command->sources = bt_known(joined) ? joined | lesser : joined;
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
