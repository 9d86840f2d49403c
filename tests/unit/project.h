/* A synthetic project whose builds are simulated, for the tests of the analysis. Each file reads
 * util.h, the first few also read rare.h, and costs follow from what the builds are told to do. */
#pragma once

#include "analysis/changes.h"
#include "report/finding.h"

enum { FILES = 20, RARE_READERS = 4, LINK = FILES + 1, NEW_FILE, COMMANDS };
enum { UTIL = COMMANDS, RARE, REGEX, REGEX_INNER, VECTOR, PATHS };

/* What differs in one build. Zero is as usual. */
typedef struct {
    double slower, waiting; /* the machine's CPU and its load, less 1 */
    int regex_in;           /* UTIL or RARE */
    int util_edits;         /* harmless ones */
    int heavy_file;         /* which takes three times as long */
    int slots;
    double tooling; /* what the line and the compiler cost, less 1 */
    const char *line, *compiler, *host;
    bool has_new_file;
    bool cold; /* the cache was emptied */
} Build;

typedef struct {
    guint columns;
    Build build[400];
    bool cached;      /* behind a compiler cache */
    bool no_evidence; /* times alone */
    bool no_memory;   /* as from Ninja's files: inputs, but no CPU time or page faults */
    double noise;
    guint32 seed;
} Project;

/* Sets a member in each build from `first` on. */
#define FROM(project, first, member, value)                                                        \
    for (guint from_i = (first); from_i < (project).columns; from_i++)                             \
    (project).build[from_i].member = (value)

static void free_evidence(void *data)
{
    BtEvidence *it = data;

    g_array_unref(it->commands);
    g_ptr_array_unref(it->files);
    g_ptr_array_unref(it->sets);
    g_free(it);
}

static bool reads_regex(const Build *build, int file)
{
    return build->regex_in == UTIL || (build->regex_in == RARE && file <= RARE_READERS);
}

static BtInputFile *input_file(BtJobHistory *history, const Build *build, int index)
{
    static const BtInclude header[] = {{"<vector>", 3}, {"<regex>", 12}};
    static const BtInclude source[] = {{"\"util.h\"", 1}, {"\"rare.h\"", 2}};
    static const BtInclude regex[] = {{"<bits/regex.tcc>", 60}};
    static const char *const paths[] = {"include/util.h", "include/rare.h", "/usr/include/regex",
                                        "/usr/include/bits/regex.tcc", "/usr/include/vector"};
    BtInputFile *file = g_new(BtInputFile, 1);

    *file = (BtInputFile){NULL, 1000 * (uint64_t)index, index < REGEX ? 2000 : 200000};
    file->path = index >= UTIL ? paths[index - UTIL]
                               : bt_step_info(history, BT_STEP_COMMAND, (guint)index)->source;
    file->includes = index < UTIL ? source : index < REGEX ? header : regex;
    file->include_count = index < UTIL    ? 2
                          : index < REGEX ? 1 + (build->regex_in == index)
                                          : index == REGEX;
    file->hash += (uint64_t)((build->regex_in == index) + (build->heavy_file == index) +
                             (index == UTIL ? 2 * build->util_edits : 0));
    return file;
}

static void add_inputs(BtEvidence *evidence, const Build *build, int file, BtCommandRun *run)
{
    guint files[PATHS], count = 0;

    run->input_bytes = 0;
    for (int index = 1; index < PATHS; index++) {
        if (index == file || index == UTIL || index == VECTOR ||
            (index == RARE && file <= RARE_READERS) ||
            ((index == REGEX || index == REGEX_INNER) && reads_regex(build, file))) {
            const BtInputFile *input = evidence->files->pdata[files[count++] = (guint)index];
            run->inputs_hash += input->hash;
            run->input_bytes += (float)input->size;
        }
    }
    run->set = evidence->sets->len;
    g_ptr_array_add(evidence->sets, bt_input_set_pack(files, count));
    g_array_append_vals(evidence->commands, &(BtCommandEvidence){.set = run->set}, 1);
}

static double jitter(GRand *random, double noise)
{
    double sum = 0;

    for (int i = 0; i < 12; i++)
        sum += g_rand_double(random);
    return exp((sum - 6) * noise);
}

static void simulate_command(const Project *project, BtJobHistory *history, guint column, int row,
                             GRand *random)
{
    const Build *build = &project->build[column];
    BtCommandRun run = {NAN, NAN, NAN, NAN, NAN, NAN};
    double work =
        row == LINK ? 1 : (1 + row % 5) * (build->heavy_file == row ? 3 : 1) * (1 + build->tooling);

    work += row != LINK && reads_regex(build, row) ? 2 : 0;
    run.line = g_string_chunk_insert_const(history->texts, build->line ? build->line : "c++ -O2");
    if (!project->no_evidence && row != LINK) {
        run.compiler = g_string_chunk_insert_const(history->texts,
                                                   build->compiler ? build->compiler : "gcc 12");
        add_inputs((BtEvidence *)history->column[column].evidence, build, row, &run);
        run.cache = project->cached ? BT_CACHE_MISS : BT_CACHE_UNUSED;
    }
    const BtCommandRun *last = column ? &history->column[column - 1].runs[row] : NULL;
    if (project->cached && row != LINK && last && !build->cold &&
        last->inputs_hash == run.inputs_hash && last->line == run.line) {
        run.cache = BT_CACHE_HIT;
        work = 0.01;
    }
    double cpu = work * (1 + build->slower) * jitter(random, project->noise / 2);
    run.seconds = (float)(cpu * (1 + build->waiting) * jitter(random, project->noise));
    if (!project->no_evidence && !project->no_memory) {
        run.cpu_seconds = (float)cpu;
        run.page_faults = (float)((5000 + 10000 * work) * jitter(random, 0.001));
        run.peak_rss = run.page_faults * 4096;
    }
    bt_job_history_set(history, BT_STEP_COMMAND, (guint)row, column, run.seconds);
    history->column[column].runs[row] = run;
}

/* Each command starts in the first slot that is free, and the link after all others. */
static double schedule(BtCommandRun *runs, int slots)
{
    double free_at[16] = {0}, end = 0;

    for (int row = 1; row < COMMANDS; row++) {
        int slot = 0;
        for (int i = 1; i < slots; i++)
            slot = free_at[i] < free_at[slot] ? i : slot;
        if (row == LINK || isnan(runs[row].seconds))
            continue;
        runs[row].start = (float)free_at[slot];
        end = fmax(end, free_at[slot] += runs[row].seconds);
    }
    runs[LINK].start = (float)end;
    return end + runs[LINK].seconds;
}

static void simulate_build(const Project *project, BtJobHistory *history, guint column,
                           GRand *random)
{
    const Build *build = &project->build[column];
    BtColumnData *data = &history->column[column];
    BtEvidence *evidence = g_new(BtEvidence, 1);

    *evidence = (BtEvidence){g_array_new(false, false, sizeof(BtCommandEvidence)),
                             g_ptr_array_new_with_free_func(g_free),
                             g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                             .machine = {NULL, BT_UNKNOWN, BT_UNKNOWN, BT_UNKNOWN}};
    g_ptr_array_add(history->owned, evidence);
    g_ptr_array_add(evidence->sets, NULL);
    for (int index = 0; index < PATHS; index++)
        g_ptr_array_add(evidence->files,
                        index && index != LINK ? input_file(history, build, index) : NULL);
    data->evidence = project->no_evidence ? NULL : evidence;
    data->host = build->host;
    for (int row = 1; row < COMMANDS; row++) {
        if (row != NEW_FILE || build->has_new_file)
            simulate_command(project, history, column, row, random);
    }
    bt_job_history_set(history, BT_STEP_BUILD, 0, column,
                       schedule(data->runs, build->slots ? build->slots : 4));
}

static BtJobHistory *simulate(const Project *project)
{
    BtJobHistory *history = bt_job_history_new(project->columns);
    g_autoptr(GRand) random = g_rand_new_with_seed(project->seed);
    guint target = bt_job_history_add_step(history, BT_STEP_TARGET, "core");

    history->is_time = history->is_wall_time = true;
    history->owned = g_ptr_array_new_with_free_func(free_evidence);
    for (int row = 1; row < COMMANDS; row++) {
        g_autofree char *key = g_strdup_printf("f%d.cpp", row);
        BtStepInfo *step = bt_step_info(history, BT_STEP_COMMAND,
                                        bt_job_history_add_step(history, BT_STEP_COMMAND, key));
        *step = (BtStepInfo){step->key, step->key, target,
                             row == LINK ? BT_ROLE_LINK : BT_ROLE_COMPILE};
    }
    for (guint column = 0; column < project->columns; column++)
        simulate_build(project, history, column, random);
    return history;
}
