/* Hands the joined compiles to the gatherer of evidence. */
#include "base/text.h"
#include "formats/evidence/gather.h"
#include "formats/join/internal.h"
#include "model/key.h"

/* The folder of the .ninja_log that has the command, or NULL. */
static const char *ninja_dir(const BtJoin *join, const BtJoinRecord *record)
{
    for (;; record = bt_join_record(join, record->next)) {
        const BtJoinInput *input = bt_join_input_of(join, record);

        if (input->source == BT_SOURCE_NINJA && !record->left_out)
            return input->folder;
        if (record->next == BT_JOIN_NONE)
            return NULL;
    }
}

/* That of the outermost file that lies at the top of a build folder. */
static const char *found_dir(const BtJoin *join)
{
    const char *found = NULL;

    for (guint i = 0; i < join->inputs->len; i++) {
        const BtJoinInput *input = bt_join_input(join, i);

        if (input->folder && (!found || bt_path_below(input->folder, found)))
            found = input->folder;
    }
    return found;
}

void bt_join_give_evidence(BtJoin *join)
{
    BtGatherFolders folders = {join->source_dir, join->binary_dir, found_dir(join), join->is_local};
    g_autoptr(BtGatherer) gatherer = bt_gatherer_new(&folders);
    g_autoptr(GString) key = g_string_new(NULL);

    for (guint i = 0; i < join->records->len; i++) {
        const BtJoinRecord *record = bt_join_record(join, i);
        const BtJoinInput *input = bt_join_input_of(join, record);
        bool is_hosted = input->source == BT_SOURCE_HOST;

        if (!bt_join_is_live(record, BT_RECORD_COMMAND) || record->follows || input->left_out)
            continue;
        BtCommand *command = bt_join_load_merged(join, record);
        if (!command)
            return;
        bt_command_key(key, command, is_hosted ? input->source_dir : join->source_dir,
                       is_hosted ? input->binary_dir : join->binary_dir);
        bt_gatherer_add(gatherer, key->str, command, ninja_dir(join, record));
        bt_join_unload(join);
    }
    bt_gatherer_give(gatherer, join->sink);
}
