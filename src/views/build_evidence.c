#include "views/build_evidence.h"

#include "store/steps.h"

#include <stdlib.h>

void bt_build_evidence_clear(BtBuildEvidence *loaded)
{
    g_clear_pointer(&loaded->list, bt_evidence_list_free);
    g_clear_pointer(&loaded->steps, g_hash_table_unref);
}

bool bt_build_evidence_load(BtBuildEvidence *loaded, BtStore *store, const BtBuild *build,
                            GError **error)
{
    g_autoptr(GPtrArray) builds = g_ptr_array_new();

    g_ptr_array_add(builds, (void *)build);
    loaded->list = bt_store_load_evidence(store, builds, error);
    loaded->evidence = loaded->list ? bt_evidence_list_get(loaded->list, 0) : NULL;
    if (!loaded->evidence)
        return loaded->list != NULL;
    loaded->steps = bt_store_find_command_ids(store, build->job_id, error);
    return loaded->steps != NULL;
}

static int by_step(const void *a, const void *b)
{
    return BT_COMPARE(((const BtCommandEvidence *)a)->step, ((const BtCommandEvidence *)b)->step);
}

const BtCommandEvidence *bt_build_evidence_find(const BtBuildEvidence *loaded, const char *key)
{
    if (!loaded->evidence || loaded->evidence->commands->len == 0)
        return NULL;

    const GArray *commands = loaded->evidence->commands;
    BtCommandEvidence wanted = {.step = GPOINTER_TO_INT(g_hash_table_lookup(loaded->steps, key))};
    return bsearch(&wanted, commands->data, commands->len, sizeof wanted, by_step);
}
