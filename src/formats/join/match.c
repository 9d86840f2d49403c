/* Finds the records that describe the same command or test. */
#include "formats/join/internal.h"

/* Bounds the work on an output or a name that is repeated without end. */
enum { MOST_LOOKS = 64 };

#define AMBIGUOUS GUINT_TO_POINTER(BT_JOIN_NONE + 1u)

void bt_join_choose_folders(BtJoin *join, const char *folder)
{
    const char *common = bt_nonempty(join->common_dir);
    BtSource best = BT_SOURCES;

    BT_EACH (const BtJoinInput, input, join->inputs) {
        if (input->left_out)
            continue;
        join->source_dir = bt_or(join->source_dir, input->source_dir);
        if (input->binary_dir &&
            (input->source < best || bt_path_below(input->binary_dir, join->binary_dir))) {
            join->binary_dir = input->binary_dir;
            best = MIN(best, input->source);
        }
    }
    bt_join_place_siblings(join);
    /* Where the commands ran is more reliable than where their log is now. */
    if (!common || (join->binary_dir && best < BT_SOURCE_BUILD_STATS) ||
        bt_path_below(join->binary_dir, common) || bt_path_below(common, join->binary_dir))
        return;
    join->binary_dir =
        g_string_chunk_insert(join->texts, bt_path_below(folder, common) ? folder : common);
}

static void make_keys(BtJoin *join, BtJoinRecord *record)
{
    const BtJoinInput *input = bt_join_input_of(join, record);
    const BtCommand *command = bt_join_load(join, record);
    g_autoptr(GString) keys = g_string_new(NULL);
    BtCommand one = command ? *command : BT_COMMAND_INIT;
    const char *top = join->binary_dir;

    if (bt_path_below(top, input->binary_dir))
        one.working_dir = bt_or(one.working_dir, input->binary_dir);
    else if (!bt_path_below(top, one.working_dir))
        top = bt_or(input->binary_dir, top);
    for (; one.output_count > 0; one.output_count--, one.outputs++) {
        const char *name = bt_nonempty(one.outputs->name);

        if (!name || bt_equal(name, "-") || g_str_has_prefix(name, "/dev/"))
            continue;
        bt_command_key(join->scratch, &one, NULL, top);
        if (join->scratch->len > 0)
            g_string_append_len(keys, join->scratch->str, (gssize)join->scratch->len + 1);
    }
    record->writes = keys->len > 0;
    /* CTest copies instrumentation's times to the millisecond. */
    if (!record->writes && bt_known(one.start_ms)) {
        g_string_printf(keys, "\n%s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %s", one.kind,
                        one.start_ms, one.duration_ms, bt_or(one.target, ""));
        g_string_append_c(keys, '\0');
    }
    record->keys = g_string_chunk_insert_len(join->texts, keys->str, (gssize)keys->len);
    bt_join_unload(join);
}

void bt_join_make_keys(BtJoin *join, guint first)
{
    for (guint i = first; i < join->records->len; i++) {
        if (bt_join_is_live(bt_join_record(join, i), BT_RECORD_COMMAND))
            make_keys(join, bt_join_record(join, i));
    }
}

static const char *next_key(const char *key)
{
    return key + strlen(key) + 1;
}

static guint look_up(GHashTable *leaders, const char *key)
{
    guint found = GPOINTER_TO_UINT(g_hash_table_lookup(leaders, key));

    return found ? found - 1 : BT_JOIN_NONE;
}

/* Followers are put right behind their leader, so the worst source comes first. */
static bool has_source(const BtJoin *join, const BtJoinRecord *leader, BtSource source)
{
    return bt_join_source(leader) == source ||
           (leader->next != BT_JOIN_NONE &&
            bt_join_source(bt_join_record(join, leader->next)) == source);
}

/* Negative by the time between them, if there is some. */
static int64_t overlap_ms(const BtJoinRecord *a, const BtJoinRecord *b)
{
    if (!bt_known(a->start_ms) || !bt_known(b->start_ms))
        return MAX(a->duration_ms, 0); /* so that of `ar` and `ranlib`, the longer is taken */
    return MIN(bt_join_end_ms(a), bt_join_end_ms(b)) - MAX(a->start_ms, b->start_ms);
}

/* One command that is reported twice, as with an output's relative and absolute name. */
static bool are_duplicates(const BtJoinRecord *a, const BtJoinRecord *b)
{
    return a->writes && bt_known(a->start_ms) && a->start_ms == b->start_ms &&
           a->duration_ms == b->duration_ms && (a->compiles || a->line == b->line);
}

/* Of the leaders that share a key, one that has no record from this source, and the nearest. */
static BtJoinRecord *choose(const BtJoin *join, guint newest, const BtJoinRecord *record)
{
    BtSource source = bt_join_source(record);
    BtJoinRecord *best = NULL;
    guint at = newest;

    for (int looks = 0; at != BT_JOIN_NONE && looks < MOST_LOOKS; looks++) {
        BtJoinRecord *leader = bt_join_record(join, at);

        at = leader->earlier;
        if (bt_join_source(leader) == source) {
            if (are_duplicates(leader, record))
                return leader;
            continue;
        }
        int freer = best ? has_source(join, best, source) - has_source(join, leader, source) : 1;
        if (freer > 0 || (freer == 0 && overlap_ms(leader, record) > overlap_ms(best, record)))
            best = leader;
    }
    return best;
}

/* A trace's reader can only guess the extension of the compile's output. */
static size_t stem_length(const char *key)
{
    const char *dot = strrchr(key, '.');

    return dot && !strpbrk(dot, "/\\") ? (size_t)(dot - key) : strlen(key);
}

static const char *shorter_tail(const char *tail)
{
    const char *separator = strpbrk(tail, "/\\");

    return separator ? separator + 1 : NULL;
}

static guint hash_stem(const void *key)
{
    BtDigest digest = bt_digest(key, stem_length(key));

    return bt_digest_hash(&digest);
}

static gboolean same_stem(const void *a, const void *b)
{
    return stem_length(a) == stem_length(b) && strncmp(a, b, stem_length(a)) == 0;
}

static void add_tails(BtJoin *join, const BtJoinRecord *leader)
{
    for (const char *tail = leader->keys; tail && leader->writes; tail = shorter_tail(tail)) {
        guint other = look_up(join->tails, tail);
        bool is_sole =
            !g_hash_table_contains(join->tails, tail) ||
            (other != BT_JOIN_NONE && bt_equal(bt_join_record(join, other)->keys, leader->keys));

        g_hash_table_insert(join->tails, (char *)tail,
                            is_sole ? GUINT_TO_POINTER(bt_join_index(join, leader) + 1)
                                    : AMBIGUOUS);
    }
}

/* Made when first needed, since most records match by their whole key. */
static GHashTable *tails_before(BtJoin *join, BtSource source)
{
    if (join->tails && join->tails_source == source)
        return join->tails;
    g_clear_pointer(&join->tails, g_hash_table_unref);
    join->tails = source == BT_SOURCE_TRACE ? g_hash_table_new(hash_stem, same_stem)
                                            : g_hash_table_new(bt_text_hash, g_str_equal);
    join->tails_source = source;
    BT_EACH (const BtJoinRecord, record, join->records) {
        if (bt_join_is_live(record, BT_RECORD_COMMAND) && !record->follows &&
            bt_join_source(record) < source)
            add_tails(join, record);
    }
    return join->tails;
}

/* Two relative keys that differ are two files, unless one of them is a guess. */
static bool may_share_tail(const BtJoin *join, const BtJoinRecord *leader,
                           const BtJoinRecord *record, const char *tail)
{
    bool ends_leader = tail == record->keys, ends_record = same_stem(leader->keys, tail);

    if (bt_join_source(record) == BT_SOURCE_TRACE)
        return !has_source(join, leader, BT_SOURCE_TRACE) &&
               (ends_leader || ends_record || overlap_ms(leader, record) >= 0);
    return (ends_leader && bt_path_is_absolute(leader->keys)) ||
           (ends_record && bt_path_is_absolute(record->keys));
}

static BtJoinRecord *find_by_tail(BtJoin *join, const BtJoinRecord *record)
{
    GHashTable *tails = tails_before(join, bt_join_source(record));

    for (const char *tail = record->keys; tail; tail = shorter_tail(tail)) {
        if (!g_hash_table_contains(tails, tail))
            continue;
        guint found = look_up(tails, tail);
        /* Of several that end so, one may be named just so. */
        if (found == BT_JOIN_NONE)
            found = look_up(join->commands, tail);
        if (found == BT_JOIN_NONE ||
            !may_share_tail(join, bt_join_record(join, found), record, tail))
            return NULL;
        return choose(join, found, record);
    }
    return NULL;
}

static BtJoinRecord *find_leader(BtJoin *join, const BtJoinRecord *record)
{
    if (record->kind == BT_RECORD_TEST)
        return choose(join, look_up(join->tests, record->keys), record);
    for (const char *key = record->keys; *key; key = next_key(key)) {
        BtJoinRecord *leader = choose(join, look_up(join->commands, key), record);

        if (leader)
            return leader;
    }
    return record->writes ? find_by_tail(join, record) : NULL;
}

void bt_join_match(BtJoin *join, BtJoinRecord *record)
{
    BtJoinRecord *leader =
        bt_join_source(record) == BT_SOURCE_OWNER ? NULL : find_leader(join, record);
    bool is_test = record->kind == BT_RECORD_TEST;
    void *place = GUINT_TO_POINTER(bt_join_index(join, leader ? leader : record) + 1);

    if (leader) {
        join->followed = leader;
        record->follows = true;
        record->repeats = has_source(join, leader, bt_join_source(record));
        /* At most a repeat of it follows it so far. */
        (record->next == BT_JOIN_NONE ? record : bt_join_record(join, record->next))->next =
            leader->next;
        leader->next = bt_join_index(join, record);
    } else {
        record->earlier = look_up(is_test ? join->tests : join->commands, record->keys);
    }
    if (is_test && !leader)
        g_hash_table_insert(join->tests, (char *)record->keys, place);
    /* A follower's other outputs lead to the same command. */
    for (const char *key = record->keys; !is_test && *key; key = next_key(key)) {
        if (!leader || (record->writes && !g_hash_table_contains(join->commands, key)))
            g_hash_table_insert(join->commands, (char *)key, place);
    }
}

/* Ninja's starts are derived from files' times, and move a little when it rewrites its log. */
static int compare_runs(const BtJoinRecord *a, const BtJoinRecord *b, bool roughly)
{
    int order = a->kind != b->kind ? BT_COMPARE(a->kind, b->kind) : strcmp(a->keys, b->keys);

    order = order ? order : BT_COMPARE(bt_join_source(a), bt_join_source(b));
    order = order ? order : BT_COMPARE(a->duration_ms, b->duration_ms);
    if (order || (roughly && bt_join_source(a) == BT_SOURCE_NINJA && overlap_ms(a, b) >= 0))
        return order;
    return BT_COMPARE(a->start_ms, b->start_ms);
}

static int by_run(const void *a, const void *b)
{
    return compare_runs(*(BtJoinRecord *const *)a, *(BtJoinRecord *const *)b, false);
}

/* A start may come from a worse source, which one of the two has no record from. */
static bool is_repeat(const BtJoinRecord *a, const BtJoinRecord *b)
{
    BtJoinRecord timed = *b;

    if (!bt_known(a->start_ms) || !bt_known(b->start_ms))
        timed.start_ms = a->start_ms;
    /* Two of CTest's parts describe the same step only if its start shows that. */
    if ((a->sources | b->sources) == 1u << BT_SOURCE_OWNER &&
        (a->kind == BT_RECORD_TEST || !bt_known(MIN(a->start_ms, b->start_ms))))
        return false;
    return compare_runs(a, &timed, true) == 0;
}

void bt_join_pair_repeats(BtJoin *join)
{
    g_autoptr(GPtrArray) stored = g_ptr_array_new();
    g_autoptr(GPtrArray) given = g_ptr_array_new();

    BT_EACH (BtJoinRecord, record, join->records)
        g_ptr_array_add(record->input ? given : stored, record);
    g_ptr_array_sort(stored, by_run);
    g_ptr_array_sort(given, by_run);
    for (guint i = 0, k = 0; i < stored->len && k < given->len;) {
        BtJoinRecord *a = stored->pdata[i], *b = given->pdata[k];

        if (!is_repeat(a, b)) {
            ++*(compare_runs(a, b, false) < 0 ? &i : &k);
            continue;
        }
        /* The leader is the one with the best source that the other lacks. */
        int best = g_bit_nth_lsf(a->sources ^ b->sources, -1);
        BtJoinRecord *repeat = best >= 0 && b->sources >> best & 1 ? a : b;
        (repeat == a ? b : a)->next = bt_join_index(join, repeat);
        repeat->follows = true;
        i++;
        k++;
    }
}
