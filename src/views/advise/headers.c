/* The kinds `include`, `pch` and `rebuild`. */
#include "base/each.h"
#include "base/text.h"
#include "report/header_advice.h"
#include "views/advise/advice.h"
#include "views/advise/touches.h"
#include "views/header_costs.h"

enum { LEAST_TOUCHES = 3, LEAST_READERS = 2, MOST_REBUILDS = 10 };
/* A file is stable if at most one in so many commits touched it. */
enum { STABLE_COMMITS = 50 };
/* A removal overlaps a precompiled header if that would hold its header in this share of it. */
#define OVERLAP_SHARE 0.1

typedef struct {
    BtAdviser *adviser;
    BtHeaderCosts *costs;
    const guint *touches;
    guint commits;
} Headers;

static const char *path_of(const Headers *self, guint file)
{
    return bt_input_file(self->costs->work->evidence, file)->path;
}

static char *place_of(const Headers *self, guint index)
{
    const BtIncludeLine *line = &self->costs->lines->lines[index];

    return g_strdup_printf("%s:%u", path_of(self, line->includer), line->include->line);
}

static void add_removal(const Headers *self, const BtRemoval *removal)
{
    const BtIncludeLine *line = &self->costs->lines->lines[removal->line];
    g_autofree char *words = bt_describe_removal(self->costs, removal);
    g_autofree char *overlaps =
        removal->overlaps == BT_NO_LINE ? NULL : place_of(self, removal->overlaps);
    GPtrArray *includes = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_add(includes, g_strdup(line->include->name));
    bt_adviser_add(self->adviser, (BtAdvice){.kind = "include",
                                             .key = path_of(self, line->header),
                                             .file = path_of(self, line->includer),
                                             .line = line->include->line,
                                             .saves_cpu_seconds = removal->seconds,
                                             .saves_seconds = bt_adviser_wall_saving(
                                                 self->adviser, removal->of_items),
                                             .explanation = words,
                                             .overlaps = overlaps,
                                             .is_alternative = overlaps != NULL,
                                             .commands = g_array_ref(removal->readers),
                                             .includes = includes});
}

/* The line of the removal that saves most of what the precompiled header would, or BT_NO_LINE. */
static guint find_overlap(const BtPrecompile *precompile, const GArray *removals)
{
    double most = OVERLAP_SHARE * precompile->seconds;
    guint found = BT_NO_LINE;

    BT_EACH (const BtRemoval, removal, removals) {
        double shared = 0;

        BT_EACH (const guint, item, precompile->items)
            shared += removal->of_items[*item];
        if (removal->overlaps == BT_NO_LINE && shared > most) {
            most = shared;
            found = removal->line;
        }
    }
    return found;
}

static void add_precompile(const Headers *self, const BtPrecompile *it, const GArray *removals)
{
    const BtIncludeLine *lines = self->costs->lines->lines;
    GPtrArray *headers = g_ptr_array_new_with_free_func(g_free);
    g_autofree double *saved = g_new0(double, self->costs->work->count);
    guint overlap = find_overlap(it, removals);
    g_autofree char *overlaps = overlap == BT_NO_LINE ? NULL : place_of(self, overlap);

    BT_EACH (const guint, line, it->lines) {
        const char *name = lines[*line].include->name;
        const char *path = path_of(self, lines[*line].header);
        bool is_on_path =
            *name == '<' || !bt_in_same_folder(path_of(self, lines[*line].includer), path);

        g_ptr_array_add(headers, is_on_path
                                     ? g_strdup_printf("<%.*s>", (int)strlen(name) - 2, name + 1)
                                     : g_strdup(path));
    }
    for (guint i = 0; i < it->items->len; i++)
        saved[g_array_index(it->items, guint, i)] = g_array_index(it->saved, double, i);
    /* The target's compiles wait for the precompiling. */
    double wall = fmax(bt_adviser_wall_saving(self->adviser, saved) - it->build_seconds, 0);
    g_autofree char *words = bt_describe_precompile(self->costs, it, headers);
    bt_adviser_add(self->adviser, (BtAdvice){.kind = "pch",
                                             .key = it->target,
                                             .file = path_of(self, lines[it->main_line].includer),
                                             .line = lines[it->main_line].include->line,
                                             .saves_cpu_seconds = it->seconds,
                                             .saves_seconds = wall,
                                             .explanation = words,
                                             .overlaps = overlaps,
                                             .commands = g_array_ref(it->items),
                                             .includes = headers});
}

static int largest_first(const void *a, const void *b)
{
    return BT_COMPARE(((const BtPrecompile *)b)->seconds, ((const BtPrecompile *)a)->seconds);
}

static void add_precompiles(const Headers *self, const GArray *removals)
{
    enum { MOST_TARGETS = 20 };
    guint files = self->costs->work->evidence->files->len;
    g_autofree bool *is_stable = g_new(bool, files);

    for (guint i = 0; i < files; i++)
        is_stable[i] = self->touches[i] * STABLE_COMMITS <= self->commits;
    g_autoptr(GArray) found =
        bt_find_precompiles(self->costs, is_stable, self->adviser->least_cpu_seconds);
    g_array_sort(found, largest_first);
    for (guint i = 0; i < MIN(found->len, MOST_TARGETS); i++)
        add_precompile(self, &g_array_index(found, BtPrecompile, i), removals);
}

static double cost_per_commit(const Headers *self, guint file)
{
    return self->costs->of_files[file].rebuild_seconds * self->touches[file] / self->commits;
}

static int costliest_first(const void *a, const void *b, void *self)
{
    return BT_COMPARE(cost_per_commit(self, *(const guint *)b),
                      cost_per_commit(self, *(const guint *)a));
}

static void add_rebuild(const Headers *self, guint file)
{
    const BtHeaderCosts *costs = self->costs;
    guint line = BT_NO_LINE, most = 1;

    for (guint i = 0; i < costs->lines->count; i++) {
        if (costs->lines->lines[i].header == file && costs->of_lines[i].count > most)
            most = costs->of_lines[line = i].count;
    }
    g_autofree char *words =
        bt_describe_rebuild(costs, file, line, self->touches[file], self->commits);
    /* Those other builds are taken to be as parallel as this one. */
    double parallelism = fmin(fmax(self->adviser->cpu_seconds / self->adviser->build->seconds, 1),
                              costs->of_files[file].count);
    bt_adviser_add(self->adviser,
                   (BtAdvice){.kind = "rebuild",
                              .key = path_of(self, file),
                              .file = path_of(self, file),
                              .saves_cpu_seconds = cost_per_commit(self, file),
                              .saves_seconds = cost_per_commit(self, file) / parallelism,
                              .explanation = words});
}

static void add_rebuilds(const Headers *self)
{
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(guint));

    for (guint file = 1; file < self->costs->work->evidence->files->len; file++) {
        if (self->touches[file] >= LEAST_TOUCHES &&
            self->costs->of_files[file].count >= LEAST_READERS && cost_per_commit(self, file) > 0)
            g_array_append_val(files, file);
    }
    g_array_sort_with_data(files, costliest_first, (void *)self);
    for (guint i = 0; i < MIN(files->len, MOST_REBUILDS); i++)
        add_rebuild(self, g_array_index(files, guint, i));
}

static void note_missing_evidence(const Headers *self)
{
    const BtWork *work = self->adviser->work;
    guint compiles = 0, hits = 0;

    for (guint i = 0; i < work->count; i++) {
        compiles += work->items[i].evidence && work->items[i].evidence->set;
        hits += bt_was_cached(&work->items[i]);
    }
    if (compiles == 0) {
        bt_adviser_note_missing(self->adviser, BT_NO_INPUTS_HINT);
        return;
    }
    if (hits * 2 > compiles)
        bt_adviser_note_missing(self->adviser,
                                "Most compiles were cache hits, which no edit makes faster.");
    if (!bt_work_knows_cpu_time(work))
        bt_adviser_note_missing(self->adviser, "Without buildtrend-launch, wall time is used "
                                               "instead of CPU time, and cache hits are guessed.");
    if (self->commits == 0)
        bt_adviser_note_missing(
            self->adviser,
            "Advice on frequently changed headers needs earlier commits, from `import --repo`.");
}

bool bt_advise_on_headers(BtAdviser *adviser, GError **error)
{
    if (!adviser->work->evidence) {
        bt_adviser_note_missing(adviser, BT_NO_INPUTS_HINT);
        return true;
    }
    g_autoptr(BtHeaderCosts) costs =
        bt_load_header_costs(adviser->store, adviser->build, adviser->work, error);
    g_autofree guint *touches = g_new0(guint, adviser->work->evidence->files->len + 1);
    Headers self = {adviser, costs, touches};

    if (!costs || !bt_count_touches(adviser->store, adviser->build, costs->lines->graph, touches,
                                    &self.commits, error))
        return false;
    bt_header_costs_add_up(costs, true);
    g_autoptr(GArray) removals = bt_find_removals(costs, adviser->least_cpu_seconds);
    BT_EACH (const BtRemoval, removal, removals)
        add_removal(&self, removal);
    add_precompiles(&self, removals);
    add_rebuilds(&self);
    note_missing_evidence(&self);
    return true;
}
