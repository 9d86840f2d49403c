/* Adds an input, unless it is a copy, and sums the headers of the traces that count. */
#include "formats/join/internal.h"

#include <stdlib.h>

/* Where the trace that was just placed was compiled, from the build folder if it is in there. */
static const char *folder_of_compile(BtJoin *join)
{
    BT_EACH_IN_CHAIN (it, join, join->followed) {
        const BtCommand *command = it->kind == BT_RECORD_COMMAND ? bt_join_load(join, it) : NULL;

        if (command && command->working_dir)
            return bt_or(bt_path_below(join->binary_dir, command->working_dir),
                         command->working_dir);
    }
    return NULL;
}

static void add_headers(BtJoin *join)
{
    g_autoptr(GPtrArray) headers = bt_header_sums_list(join->new_headers, false);
    const char *folder = folder_of_compile(join);

    if (!join->headers)
        join->headers = bt_header_sums_new();
    for (guint i = 0; i < headers->len; i++) {
        BtHeader header = *(const BtHeader *)headers->pdata[i];
        bool is_relative = header.kind == BT_STEP_HEADER && !bt_path_is_absolute(header.key);
        g_autofree char *path =
            is_relative && bt_nonempty(folder) ? g_strconcat(folder, "/", header.key, NULL) : NULL;

        if (path) {
            bt_header_key(join->scratch, path, NULL, NULL);
            header.key = join->scratch->str;
        }
        bt_header_sums_add(join->headers, &header);
    }
    bt_join_unload(join);
}

static const char *build_folder_of(BtJoin *join, const char *path)
{
    if (!path || !(g_str_has_suffix(path, ".ninja_log") ||
                   g_str_has_suffix(path, "buildtrend-targets.json")))
        return NULL;

    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *real = realpath(folder, NULL);
    return real ? g_string_chunk_insert(join->texts, real) : NULL;
}

bool bt_join_add(BtJoin *join, const BtFormat *format, BtInput *input, int64_t modified_ms,
                 GError **error)
{
    BtJoinInput reading = {.source = BT_SOURCE_TABLE,
                           .modified_ms = modified_ms,
                           .folder = build_folder_of(join, bt_input_path(input))};
    guint first = join->inputs->len;
    bool ok = bt_join_read(join, format, input, reading, error);
    bool counts = false;

    join->followed = NULL;
    join->is_local |= bt_input_path(input) != NULL;
    for (guint i = first; i < join->inputs->len; i++) {
        BtJoinInput *added = bt_join_input(join, i);

        if (added->source == BT_SOURCE_JUNIT && bt_input_path(input)) {
            g_autofree char *folder = g_path_get_dirname(bt_input_path(input));
            added->report_dir = bt_join_add_report_dir(join, folder);
        }
        /* A copy of a file. Traces are named by their place, so those are identified by their keys.
         */
        added->is_copy =
            added->source != BT_SOURCE_TRACE &&
            !g_hash_table_add(join->digests,
                              g_string_chunk_insert_len(join->texts, (char *)&added->digest,
                                                        sizeof added->digest));
        if (added->is_copy)
            bt_join_leave_out(join, added);
        else if (join->resolved_inputs != BT_JOIN_NONE)
            bt_join_place(join, added);
        counts |= !added->left_out;
    }
    if (counts && join->new_headers)
        add_headers(join);
    g_clear_pointer(&join->new_headers, bt_header_sums_free);
    return ok;
}

void bt_join_add_possible_owner(BtJoin *join, const BtFormat *format, BtInput *input)
{
    BtJoinInput reading = {.source = BT_SOURCE_OWNER, .modified_ms = BT_UNKNOWN};

    bt_join_read(join, format, input, reading, NULL);
}
