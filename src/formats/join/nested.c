/* Several build folders in one build: side by side, or one within another, as ExternalProject
 * makes, where one command of the outer Ninja runs the inner. */
#include "formats/join/internal.h"

/* How far off a start that is derived from mtimes may be. */
enum { SLACK_MS = 100 };

static bool is_log(const BtJoinInput *input)
{
    return input->source == BT_SOURCE_NINJA && input->folder && !input->left_out;
}

/* The outermost log whose folder holds this one's; NULL if there is none. */
static BtJoinInput *outer_log(const BtJoin *join, const BtJoinInput *inner)
{
    BtJoinInput *outer = NULL;

    if (!is_log(inner))
        return NULL;
    BT_EACH (BtJoinInput, it, join->inputs) {
        if (is_log(it) && bt_nonempty(bt_path_below(it->folder, (outer ? outer : inner)->folder)))
            outer = it;
    }
    return outer;
}

static bool place_log(BtJoin *join, BtJoinInput *inner)
{
    BtJoinInput *outer = outer_log(join, inner);

    if (!outer || (inner->binary_dir && outer->binary_dir))
        return false;
    outer->binary_dir = bt_or(outer->binary_dir, outer->folder);
    g_string_printf(join->scratch, "%s/%s", outer->binary_dir,
                    bt_path_below(outer->folder, inner->folder));
    inner->binary_dir = g_string_chunk_insert(join->texts, join->scratch->str);
    return true;
}

bool bt_join_place_inner_logs(BtJoin *join)
{
    g_autoptr(GHashTable) writers = g_hash_table_new(bt_text_hash, g_str_equal);
    bool shared = false, placed = false;

    BT_EACH (const BtJoinRecord, record, join->records) {
        BtJoinInput *input = bt_join_input_of(join, record);

        if (!shared && bt_join_is_live(record, BT_RECORD_COMMAND) && is_log(input)) {
            const BtJoinInput *other = g_hash_table_lookup(writers, record->keys);
            shared = other && other != input;
            g_hash_table_insert(writers, (char *)record->keys, input);
        }
    }
    for (guint i = 0; shared && i < join->inputs->len; i++)
        placed |= place_log(join, bt_join_input(join, i));
    return placed;
}

static bool is_description(const BtJoinInput *input)
{
    return input->source == BT_SOURCE_LAUNCHER && input->binary_dir && !input->left_out;
}

void bt_join_place_siblings(BtJoin *join)
{
    g_autofree char *top = NULL;

    BT_EACH (const BtJoinInput, it, join->inputs) {
        if (is_description(it))
            bt_join_narrow_dir(&top, it->binary_dir);
    }
    BT_EACH (const BtJoinInput, it, join->inputs) {
        if (is_description(it) && !bt_nonempty(bt_path_below(top, it->binary_dir)))
            return;
    }
    BT_EACH (const BtJoinInput, description, join->inputs) {
        if (!is_description(description))
            continue;
        join->binary_dir = g_string_chunk_insert_const(join->texts, top);
        BT_EACH (BtJoinInput, it, join->inputs) {
            if (!it->folder || !bt_equal(it->folder, description->folder))
                continue;
            it->binary_dir = bt_or(it->binary_dir, description->binary_dir);
            it->has_sibling = true;
        }
    }
}

/* Ninja's record of the command that `leader` leads, if that is of a log around `inner`. */
static const BtJoinRecord *outer_record(const BtJoin *join, const BtJoinRecord *leader,
                                        const BtJoinInput *inner)
{
    BT_EACH_IN_CHAIN (it, join, leader) {
        const BtJoinInput *input = bt_join_input_of(join, it);

        if (is_log(input) && bt_nonempty(bt_path_below(input->folder, inner->folder)))
            return it;
    }
    return NULL;
}

/* Of the commands that ran all the while, the one whose output lies nearest to the inner log. */
static BtJoinRecord *find_enclosing(const BtJoin *join, const BtJoinInput *inner)
{
    BtJoinRecord *best = NULL;
    int64_t most = -1, shortest_ms = 0;

    BT_EACH (BtJoinRecord, leader, join->records) {
        bool may_run = bt_join_is_live(leader, BT_RECORD_COMMAND) && !leader->follows;
        const BtJoinRecord *it = may_run ? outer_record(join, leader, inner) : NULL;

        if (!it || !bt_known(it->start_ms) || it->start_ms > inner->start_ms + SLACK_MS ||
            bt_join_end_ms(it) < inner->end_ms - SLACK_MS)
            continue;
        const char *folder = bt_path_below(bt_join_input_of(join, it)->folder, inner->folder);
        int64_t same = 0;
        while (folder[same] && folder[same] == it->keys[same])
            same++;
        if (same > most || (same == most && it->duration_ms < shortest_ms)) {
            best = leader;
            most = same;
            shortest_ms = it->duration_ms;
        }
    }
    return best;
}

void bt_join_find_enclosing(BtJoin *join)
{
    BT_EACH (const BtJoinInput, inner, join->inputs) {
        BtJoinRecord *runner = outer_log(join, inner) && bt_known(inner->start_ms)
                                   ? find_enclosing(join, inner)
                                   : NULL;

        if (runner)
            runner->runs_build = true;
    }
}
