#include "views/build_work.h"

#include "store/steps.h"

#include <stdio.h>

void bt_build_work_clear(BtBuildWork *loaded)
{
    bt_build_evidence_clear(&loaded->evidence);
    g_clear_pointer(&loaded->items, g_array_unref);
    g_clear_pointer(&loaded->texts, g_string_chunk_free);
}

static const char *keep(BtBuildWork *loaded, const char *text)
{
    return text ? g_string_chunk_insert_const(loaded->texts, text) : NULL;
}

static bool add_command(void *context, const BtCommand *it)
{
    BtBuildWork *loaded = context;

    if (bt_command_encloses(it->kind))
        return true;
    BtWorkItem item = {.key = keep(loaded, it->key),
                       .kind = keep(loaded, it->kind),
                       .target = keep(loaded, it->target),
                       .source = keep(loaded, it->source),
                       .language = keep(loaded, it->language),
                       .start_ms = it->start_ms,
                       .duration_ms = it->duration_ms,
                       .cpu_ms = it->cpu_ms,
                       .peak_rss = it->peak_rss,
                       .failed = bt_known(it->result) && it->result != 0,
                       .evidence = bt_build_evidence_find(&loaded->evidence, it->key)};
    g_array_append_val(loaded->items, item);
    return true;
}

bool bt_build_work_load(BtBuildWork *loaded, BtStore *store, const BtBuild *build, GError **error)
{
    loaded->items = g_array_new(false, false, sizeof(BtWorkItem));
    loaded->texts = g_string_chunk_new(BUFSIZ);
    if (!bt_build_evidence_load(&loaded->evidence, store, build, error) ||
        !bt_store_each_command(store, build, 0, add_command, loaded, error))
        return false;
    loaded->work = (BtWork){(const BtWorkItem *)(void *)loaded->items->data, loaded->items->len,
                            loaded->evidence.evidence};
    return true;
}
