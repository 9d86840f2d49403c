#include "pages/app_file.h"

#include "base/each.h"
#include "base/number.h"
#include "pages/rows.h"
#include "views/run.h"
#include "views/stack_view.h"
#include "views/table.h"
#include "views/views.h"

#include <inttypes.h>

void bt_app_begin_file(BtAppWriter *writing, const char *kind, int64_t id)
{
    writing->stem = g_strdup_printf("%d-%s-%" PRId64, writing->store_number, kind, id);
    writing->object = bt_json_begin_object(g_string_new(NULL));
}

int64_t bt_app_end_file(BtAppWriter *writing)
{
    g_autofree char *stem = writing->stem;
    g_autoptr(GString) json = bt_json_end(writing->object);

    return writing->failure ? 0 : bt_data_files_add(writing->files, stem, json, &writing->failure);
}

bool bt_app_finish(const BtAppWriter *writing, GError **error)
{
    if (writing->failure)
        g_propagate_error(error, writing->failure);
    return !writing->failure;
}

void bt_app_add_hint(BtAppWriter *writing, const char *member, const char *hint)
{
    if (!hint)
        return;
    g_autofree char *key = g_strconcat(member, "_hint", NULL);
    g_autofree char *valid = g_utf8_make_valid(hint, -1);
    g_autoptr(json_t) rows = json_pack("[{ss}]", "text", valid);
    bt_json_append(bt_json_next(writing->object, key), rows);
}

void bt_app_add_view(BtAppWriter *writing, const char *member, const char *name,
                     const char *const *pairs)
{
    g_autofree char *hint = NULL;

    if (!writing->failure)
        bt_append_view(bt_json_next(writing->object, member), writing->store, writing->known, name,
                       pairs, &hint, &writing->failure);
    bt_app_add_hint(writing, member, hint);
}

static bool append(void *text, const void *bytes, size_t size, G_GNUC_UNUSED GError **error)
{
    g_string_append_len(text, bytes, (gssize)size);
    return true;
}

static void add_elapsed(BtAppWriter *writing, const BtStack *stack)
{
    BtJsonWriter *rows = bt_json_begin_array(bt_json_next(writing->object, "elapsed"));

    BT_EACH (const BtStackPoint, point, stack->points) {
        BT_EACH (const BtStackCell, cell, point->cells) {
            if (cell->share == cell->seconds && !cell->incomplete)
                continue;
            BtJsonWriter *row = bt_json_begin_object(bt_json_next(rows, NULL));
            bt_json_put(row, "build", bt_int(point->build->id));
            bt_json_put(row, "key", bt_text(cell->band->key));
            bt_json_put(row, "seconds",
                        bt_real(cell->incomplete ? NAN : bt_round_for_display(cell->seconds)));
            bt_json_end(row);
        }
    }
    bt_json_end(rows);
}

void bt_app_add_stack(BtAppWriter *writing, const BtStack *stack)
{
    const BtView *view = bt_view_find("stack");
    g_autoptr(BtParams) params = bt_params_new("");
    BtViewOutput output = {append, bt_json_next(writing->object, "section"), "json"};

    bt_view_declare_params(view, params);
    g_autoptr(BtTable) table = bt_table_new(view->columns, params, &output, &writing->failure);
    if (!table)
        return;
    bt_stack_add_rows(table, stack);
    bt_table_finish(table, &writing->failure);
    add_elapsed(writing, stack);
}
