#include "pages/app_builds.h"

#include "base/text.h"
#include "base/timestamp.h"
#include "pages/rows.h"
#include "store/steps.h"
#include "views/run.h"
#include "views/views.h"

#include <inttypes.h>
#include <string.h>

/* Of each kind of step but sections, in a comparison that is not whole. */
enum { ROWS_COMPARED = 200 };

/* As an array, since a long history has many. */
static bool add_section(void *rows, int64_t build_id, const BtSection *it)
{
    BtJsonWriter *row = bt_json_begin_array(bt_json_next(rows, NULL));

    bt_json_put(row, NULL, bt_int(build_id));
    bt_json_put(row, NULL, bt_text(it->key));
    bt_json_put(row, NULL, bt_int(it->depth));
    bt_json_put(row, NULL, bt_real(it->seconds));
    bt_json_put(row, NULL, bt_int(it->start_ms));
    bt_json_put_bool(row, NULL, it->incomplete);
    bt_json_end(row);
    return true;
}

void bt_app_write_job(BtAppWriter *writing, const BtJob *job)
{
    bt_app_begin_file(writing, "job", job->id);
    bt_app_add_view(writing, "builds", "builds",
                    BT_CHOICES("project", job->project, "site", job->site, "name", job->name));
    BtJsonWriter *rows = bt_json_begin_array(bt_json_next(writing->object, "sections"));
    if (!writing->failure)
        bt_store_each_section(writing->store, &(BtBuildFilter){.job_id = job->id}, add_section,
                              rows, &writing->failure);
    bt_json_end(rows);
    bt_app_end_file(writing);
}

/* The key, and the columns that only a command's own page shows. They are half the bytes, and
 * so have a file of their own. */
#define COMMAND_TEXTS "key,source,outputs,language,config,command,working_dir"

static char *other_command_columns(void)
{
    g_autofree BtColumn *columns = bt_view_columns(bt_view_find("commands"));
    g_auto(GStrv) texts = g_strsplit(COMMAND_TEXTS, ",", -1);
    GString *names = g_string_new(NULL);

    for (const BtColumn *column = columns; column->name; column++) {
        if (!g_strv_contains((const char *const *)texts + 1, column->name))
            g_string_append_printf(names, "%s%s", names->len ? "," : "", column->name);
    }
    return g_string_free(names, false);
}

int64_t bt_app_write_build(BtAppWriter *writing, int64_t build, bool whole)
{
    static const char *const views[] = {"builds", "sections", "summary",     "targets",
                                        "tests",  "headers",  "diagnostics", "inputs"};
    g_autofree char *id = g_strdup_printf("%" PRId64, build);

    bt_app_begin_file(writing, "build", build);
    for (size_t i = 0; i < (whole ? G_N_ELEMENTS(views) : 3); i++)
        bt_app_add_view(writing, views[i], views[i], BT_CHOICES("build", id, "columns", "all"));
    if (!whole)
        return bt_app_end_file(writing);

    g_autofree char *columns = other_command_columns();
    bt_app_add_view(writing, "commands", "commands", BT_CHOICES("build", id, "columns", columns));
    int64_t size = bt_app_end_file(writing);

    bt_app_begin_file(writing, "texts", build);
    bt_app_add_view(writing, "commands", "commands",
                    BT_CHOICES("build", id, "columns", COMMAND_TEXTS));
    return size + bt_app_end_file(writing);
}

/* Writes the first rows of each kind, and as `cut` the kinds that had more. `compare` gives a
 * kind's rows together, largest first, each on a line that begins with the kind. Parsing them all
 * would take longer than the comparison. */
static void add_first_rows(BtAppWriter *writing, const char *const *pairs)
{
    static const char start[] = "\n{\"step\":\"";
    g_autoptr(GString) all = g_string_new(NULL);
    g_autoptr(json_t) cut = json_array();
    BtJsonWriter *kept = bt_json_begin_array(bt_json_next(writing->object, "compare"));
    const char *previous = "";
    size_t count = 0;

    if (!writing->failure)
        bt_append_view(all, writing->store, NULL, "compare", pairs, NULL, &writing->failure);
    for (const char *row = all->str; !writing->failure && (row = strchr(row, '\n')); row++) {
        const char *step = bt_text_after(row, start);
        if (!step)
            continue;
        size_t step_size = strcspn(step, "\""), size = strcspn(row + 1, "\n");

        count = strncmp(step, previous, step_size + 1) == 0 ? count + 1 : 1;
        previous = step;
        if (count <= ROWS_COMPARED || g_str_has_prefix(step, "section\""))
            g_string_append_len(bt_json_next(kept, NULL), row + 1,
                                (gssize)size - (row[size] == ','));
        else if (count == ROWS_COMPARED + 1)
            json_array_append_new(cut, json_pack("{ss%}", "step", step, step_size));
    }
    bt_json_end(kept);
    bt_json_append(bt_json_next(writing->object, "cut"), cut);
}

void bt_app_write_comparison(BtAppWriter *writing, int64_t base, int64_t build, bool whole)
{
    g_autofree char *base_id = g_strdup_printf("%" PRId64, base);
    g_autofree char *id = g_strdup_printf("%" PRId64, build);
    g_autofree char *kind = g_strconcat("compare-", base_id, NULL);
    const char *const *pairs =
        BT_CHOICES("base", base ? base_id : NULL, "build", id, "nested", "1");

    bt_app_begin_file(writing, kind, build);
    if (whole)
        bt_app_add_view(writing, "compare", "compare", pairs);
    else
        add_first_rows(writing, pairs);
    bt_app_end_file(writing);
}
