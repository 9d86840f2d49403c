#include "store/steps.h"
#include "views/choice.h"
#include "views/table.h"

static const BtColumn columns[] = {
    {"key", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"title", BT_COLUMN_TEXT},
    {"depth", BT_COLUMN_NUMBER},
    {"seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {"start", BT_COLUMN_TIME},
    {"incomplete", BT_COLUMN_BOOLEAN, BT_BRIEF},
    {NULL},
};

static bool add_section(void *table, G_GNUC_UNUSED int64_t build_id, const BtSection *it)
{
    return bt_table_add(table, BT_VALUES(bt_text(it->key), bt_text(it->title), bt_int(it->depth),
                                         bt_real(it->seconds), bt_int(it->start_ms),
                                         bt_int(it->incomplete)));
}

static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(BtBuild) build = bt_choose_build(call, error);

    return build && bt_store_each_section(call->store, &(BtBuildFilter){.id = build->id},
                                          add_section, call->table, error);
}

const BtView bt_view_sections = {
    .name = "sections",
    .summary = "Show the sections of a build's CI script",
    .examples = "buildtrend sections --site dane --name gcc_13\n"
                "buildtrend sections --commit 9f2c1d0e --sort -seconds",
    .columns = columns,
    .run = run,
};
