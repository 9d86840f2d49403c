#include "analysis/cache_misses.h"

#include "analysis/explain/flags.h"
#include "analysis/explain/inputs.h"
#include "analysis/stats.h"
#include "base/each.h"
#include "base/text.h"
#include "model/key.h"
#include "model/part.h"

#define USUAL_HIT_SECONDS 0.02 /* for a job that has had none */

/* One command in the last build and in those before it that gave it to the cache. */
typedef struct {
    const BtColumnData *column[3]; /* newest first; NULL where there is none */
    const BtCommandRun *run[3];
} Runs;

typedef struct {
    const BtJobHistory *history;
    BtInputs *inputs;
    GHashTable *options;   /* the pointers of a command's lines, as text, to its varying options */
    GHashTable *generated; /* a file and its builds, as text, to whether it is so */
    GArray *misses;
} Search;

static bool used_cache(const BtCommandRun *run)
{
    return run->cache == BT_CACHE_HIT || run->cache == BT_CACHE_MISS;
}

static Runs runs_of(const BtJobHistory *history, guint row)
{
    Runs runs = {0};

    for (guint i = history->columns, found = 0; i-- > 0 && found < G_N_ELEMENTS(runs.run);) {
        const BtColumnData *column = &history->column[i];
        if (column->runs && used_cache(&column->runs[row])) {
            runs.column[found] = column;
            runs.run[found++] = &column->runs[row];
        }
    }
    return runs;
}

/* Two builds cannot show that something changes every time, but its name may. */
static bool is_named_as_stamp(const char *name)
{
    return g_regex_match_simple(
        "(?<![a-z])(?:git|commit|sha1?|hash|rev(?:ision)?|date|time|(?:time)?stamp|pipeline|"
        "build[-_]?(?:id|number|info|date|time))(?![a-z])",
        name, G_REGEX_CASELESS, 0);
}

/* The options that differ, if all of them do so in every build: "" for none. Else NULL. */
static char *find_varying_options(const Runs *runs)
{
    g_auto(GStrv) now = bt_flags_differing(runs->run[1]->line, runs->run[0]->line);
    g_auto(GStrv) earlier = runs->run[2] && runs->run[2]->line
                                ? bt_flags_differing(runs->run[2]->line, runs->run[1]->line)
                                : NULL;

    for (char **name = now; *name; name++) {
        if (earlier ? !g_strv_contains((const char *const *)earlier, *name)
                    : !is_named_as_stamp(bt_or(bt_text_after(*name, "-D"), "")))
            return NULL;
    }
    return g_strjoinv(" ", now);
}

static const char *varying_options(const Search *self, const Runs *runs)
{
    void *options;

    if (runs->run[0]->line == runs->run[1]->line)
        return "";
    if (!runs->run[0]->line || !runs->run[1]->line)
        return NULL;
    g_autofree char *key = g_strdup_printf("%p %p %p", (const void *)runs->run[0]->line,
                                           (const void *)runs->run[1]->line,
                                           runs->run[2] ? (const void *)runs->run[2]->line : NULL);
    if (!g_hash_table_lookup_extended(self->options, key, NULL, &options)) {
        options = find_varying_options(runs);
        g_hash_table_insert(self->options, g_steal_pointer(&key), options);
    }
    return options;
}

static const BtInputFile *file_in(const BtColumnData *column, guint index)
{
    return column && index < column->evidence->files->len ? column->evidence->files->pdata[index]
                                                          : NULL;
}

/* Whether the commits touched the file, or one that it may be made from: a.proto for a.pb.h. */
static bool was_edited(const GArray *touched, const char *path)
{
    const char *name = bt_path_name(path);
    size_t stem = strcspn(name, ".");

    BT_EACH (const BtTouchedFile, file, touched) {
        const char *other = bt_path_name(file->path);
        if (strcspn(other, ".") == stem && strncmp(name, other, stem) == 0)
            return true;
    }
    return false;
}

static bool is_new_in_every_build(const Runs *runs, guint index)
{
    const char *path = file_in(runs->column[0], index)->path;
    const BtInputFile *before = file_in(runs->column[1], index);
    const BtInputFile *earlier = file_in(runs->column[2], index);
    const GArray *touched =
        runs->column[1] + 1 == runs->column[0] ? runs->column[0]->touched : NULL;

    if (!before || (earlier && earlier->hash == before->hash) ||
        (touched && was_edited(touched, path)))
        return false;
    return (earlier && touched && touched->len > 0) || is_named_as_stamp(bt_path_name(path)) ||
           strcasestr(bt_path_name(path), "version");
}

/* One of the inputs that differ, if all of them do so in every build. */
static const char *varying_file(const Search *self, const Runs *runs)
{
    BtInputSet now = {runs->column[0]->evidence, runs->run[0]->set};
    BtInputSet before = {runs->column[1]->evidence, runs->run[1]->set};
    const GArray *edited = bt_compare_inputs(self->inputs, now, before, false).edited;
    const char *path = NULL;

    BT_EACH (const guint, index, edited) {
        char *key = g_strdup_printf("%u %p %p", *index, (const void *)runs->column[1],
                                    (const void *)runs->column[2]);
        void *varies;
        if (!g_hash_table_lookup_extended(self->generated, key, NULL, &varies))
            varies = GINT_TO_POINTER(is_new_in_every_build(runs, *index));
        g_hash_table_insert(self->generated, key, varies);
        if (!varies)
            return NULL;
        path = path ? path : file_in(runs->column[0], *index)->path;
    }
    return path;
}

static void add_miss(const Search *self, BtMisses miss, guint row)
{
    BT_EACH (BtMisses, held, self->misses) {
        if (held->cause == miss.cause && held->file == miss.file &&
            bt_equal(held->options, miss.options)) {
            g_array_append_val(held->rows, row);
            return;
        }
    }
    miss.options = g_strdup(miss.options);
    miss.rows = g_array_append_val(g_array_new(false, false, sizeof(guint)), row);
    g_array_append_val(self->misses, miss);
}

/* `otherwise` is the cause if nothing differs. */
static void explain_miss(const Search *self, guint row, BtMissCause otherwise)
{
    Runs runs = runs_of(self->history, row);
    const BtCommandRun *now = runs.run[0], *before = runs.run[1];

    if (!now || !before || !now->inputs_hash || !before->inputs_hash ||
        now->compiler != before->compiler || now->compiler_hash != before->compiler_hash)
        return;
    const char *options = varying_options(self, &runs), *file = NULL;
    if (!options ||
        (now->inputs_hash != before->inputs_hash && !(file = varying_file(self, &runs))))
        return;
    add_miss(self,
             (BtMisses){*options || file ? BT_MISS_VARYING : otherwise,
                        (char *)bt_nonempty(options), file},
             row);
}

static double cost_of(const BtCommandRun *run)
{
    return isnan(run->cpu_seconds) ? run->seconds : run->cpu_seconds;
}

static double usual_hit_seconds(const BtJobHistory *history)
{
    g_autoptr(GArray) costs = g_array_new(false, false, sizeof(double));

    for (guint i = 0; i < history->columns; i++) {
        const BtCommandRun *runs = history->column[i].runs;
        for (guint row = 1; runs && row < bt_step_count(history, BT_STEP_COMMAND); row++) {
            if (runs[row].cache == BT_CACHE_HIT)
                g_array_append_vals(costs, &(double){cost_of(&runs[row])}, 1);
        }
    }
    double median = costs->len ? bt_median((void *)costs->data, costs->len) : NAN;
    return isnan(median) ? USUAL_HIT_SECONDS : median;
}

/* One file must still be compiled with what varies. Where the cache gave nothing even to files that
 * are the same, keeping what varies from the others would save nothing. */
static void keep_what_can_be_saved(const BtCacheUse *use, const BtCommandRun *runs)
{
    bool is_useless = false;

    BT_EACH (const BtMisses, it, use->misses)
        is_useless |= use->hits == 0 && it->cause != BT_MISS_VARYING && it->rows->len > 1;
    for (guint i = use->misses->len; i-- > 0;) {
        const BtMisses *it = &g_array_index(use->misses, BtMisses, i);
        const guint *rows = (const void *)it->rows->data;
        guint cheapest = 0;
        if (it->cause != BT_MISS_VARYING)
            continue;
        for (guint k = 1; k < it->rows->len; k++)
            cheapest = cost_of(&runs[rows[k]]) < cost_of(&runs[rows[cheapest]]) ? k : cheapest;
        g_array_remove_index(it->rows, cheapest);
        if (is_useless || it->rows->len == 0)
            g_array_remove_index(use->misses, i);
    }
}

static void clear_misses(void *data)
{
    g_free(((BtMisses *)data)->options);
    g_array_unref(((BtMisses *)data)->rows);
}

void bt_cache_use_clear(BtCacheUse *use)
{
    g_clear_pointer(&use->misses, g_array_unref);
}

BtCacheUse bt_explain_cache_misses(const BtJobHistory *history, bool moved)
{
    const BtCommandRun *runs = history->column[history->columns - 1].runs;
    guint rows = runs ? bt_step_count(history, BT_STEP_COMMAND) : 0;
    BtCacheUse use = {.hit_seconds = usual_hit_seconds(history),
                      .misses = g_array_new(false, false, sizeof(BtMisses))};
    g_autoptr(BtInputs) inputs = bt_inputs_new();
    g_autoptr(GHashTable) options = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) generated = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const Search self = {history, inputs, options, generated, use.misses};

    g_array_set_clear_func(use.misses, clear_misses);
    if (!runs)
        return use;
    for (guint row = 1; row < rows; row++) {
        use.compiles += used_cache(&runs[row]);
        use.hits += runs[row].cache == BT_CACHE_HIT;
    }
    for (guint row = 1; row < rows; row++) {
        if (runs[row].cache == BT_CACHE_MISS)
            explain_miss(&self, row,
                         moved      ? BT_MISS_FOLDER
                         : use.hits ? BT_MISS_DROPPED
                                    : BT_MISS_EMPTY);
    }
    keep_what_can_be_saved(&use, runs);
    return use;
}
