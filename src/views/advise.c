#include "views/advise/advice.h"
#include "views/build_work.h"
#include "views/choice.h"
#include "views/header_costs.h"
#include "views/table.h"

#include "base/text.h"

enum { MOST_OF_A_KIND = 5 };

static const BtParamSpec params[] = {{NULL}};

static const BtColumn columns[] = {
    {"kind", BT_COLUMN_TEXT, BT_BRIEF},
    {"key", BT_COLUMN_TEXT, BT_MATCHED},
    {"file", BT_COLUMN_TEXT},
    {"line", BT_COLUMN_NUMBER},
    {"saves_cpu_seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {"saves_seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {"basis", BT_COLUMN_TEXT, BT_BRIEF},
    {"overlaps", BT_COLUMN_TEXT},
    {"explanation", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {NULL},
};

static bool add_row(BtTable *table, const BtAdvice *it)
{
    return bt_table_add(table, BT_VALUES(bt_text(it->kind), bt_text(it->key), bt_text(it->file),
                                         bt_int(it->line ? (int64_t)it->line : BT_UNKNOWN),
                                         bt_estimate_cell(it->saves_cpu_seconds),
                                         bt_estimate_cell(it->saves_seconds), bt_text("estimated"),
                                         bt_text(it->overlaps), bt_text(it->explanation)));
}

static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(BtBuild) build = bt_choose_build(call, error);
    g_auto(BtBuildWork) loaded = {0};

    if (!build || !bt_build_work_load(&loaded, call->store, build, error))
        return false;
    g_autoptr(BtAdviser) adviser = bt_advise(call->store, build, &loaded.work, error);
    if (!adviser)
        return false;

    const BtAdvice *advice = (const BtAdvice *)(void *)adviser->advice->data;
    for (guint i = 0; i < adviser->advice->len; i++) {
        guint alike = 0;
        for (guint k = 0; k < i; k++)
            alike += bt_equal(advice[k].kind, advice[i].kind) && !advice[k].is_alternative;
        if (alike < MOST_OF_A_KIND && !advice[i].is_alternative &&
            !add_row(call->table, &advice[i]))
            break;
    }
    g_ptr_array_add(adviser->missing, NULL);
    g_autofree char *missing = g_strjoinv(" ", (char **)adviser->missing->pdata);
    if (*missing)
        bt_table_set_note(call->table, missing);
    bt_table_set_hint(call->table, "Nothing worth doing was found%s.%s%s",
                      loaded.work.evidence ? "" : " from the times alone", *missing ? " " : "",
                      missing);
    return true;
}

const BtView bt_view_advise = {
    .name = "advise",
    .summary = "Say what to fix first in a build, and what that would save",
    .examples = "buildtrend advise\n"
                "buildtrend advise --name linux --format json",
    .params = params,
    .columns = columns,
    .run = run,
};
