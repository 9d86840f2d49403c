/* The rankings of a build's commands, and their totals by target, label, type and folder. */
#include "views/summary/facts.h"

#include "base/text.h"
#include "store/steps.h"
#include "views/build_schedule.h"

#include <string.h>

enum { MEMORY, OUTPUT, LABEL, TYPE, FOLDER, COMMAND, TARGET, RANKINGS };

typedef struct {
    const BtBuild *build;
    const BtSchedule *schedule;
    BtSpans timed;
    GPtrArray *targets; /* of each span */
    BtRanking *rankings[RANKINGS];
    GStringChunk *texts;
    double summed;
} Gathering;

static void add_folder(Gathering *self, const BtCommand *command, double seconds)
{
    const char *top = self->build->source_dir, *path = bt_or(command->source, command->key);

    if (top && g_str_has_prefix(path, top) && path[strlen(top)] == '/')
        path += strlen(top) + 1;
    else if (g_path_is_absolute(path))
        path = command->key;
    const char *objects = strstr(path, "CMakeFiles/"),
               *end = objects ? objects : strrchr(path, '/');
    g_autofree char *folder = g_strndup(path, end ? (size_t)(end - path) - (objects > path) : 0);
    bt_ranking_add(self->rankings[FOLDER], bt_or(folder, "."), seconds, NULL);
}

static void add_span(Gathering *self, const BtCommand *command)
{
    /* Bounded, so that the sum over a million of them cannot overflow. */
    BtSpan span = {command->start_ms, command->start_ms + command->duration_ms,
                   CLAMP(command->peak_rss, 0, INT64_C(1) << 40)};

    g_array_append_val(self->timed.spans, span);
    g_ptr_array_add(self->timed.keys, g_string_chunk_insert(self->texts, command->key));
    g_ptr_array_add(self->targets, command->target
                                       ? g_string_chunk_insert_const(self->texts, command->target)
                                       : NULL);
}

static bool take_command(void *context, const BtCommand *command)
{
    Gathering *self = context;
    double seconds = bt_ms_to_seconds(command->duration_ms);

    if (bt_command_encloses(command->kind))
        return true;
    self->summed += fmax(seconds, 0);
    bt_ranking_add(self->rankings[MEMORY], command->key, (double)command->peak_rss, NULL);
    bt_ranking_add(self->rankings[OUTPUT], command->key, (double)bt_command_size(command), NULL);
    if (command->source || command->output_count > 0)
        add_folder(self, command, seconds);
    if (bt_known(command->start_ms) && command->duration_ms >= 0) {
        add_span(self, command);
    } else {
        const char *note = "its whole time, since its start is not known";
        bt_ranking_add(self->rankings[COMMAND], command->key, seconds, note);
        bt_ranking_add(self->rankings[TARGET], command->target, seconds, note);
    }
    return true;
}

static bool take_target(void *context, const BtTarget *target)
{
    const Gathering *self = context;
    double seconds = bt_ms_to_seconds(target->duration_ms);

    if (self->build->pruned || self->build->commands == 0)
        bt_ranking_add(self->rankings[TARGET], target->name, seconds, "summed");
    bt_ranking_add(self->rankings[TYPE], bt_target_type(target->cmake_type), seconds, NULL);
    for (const char *const *label = target->labels; *label; label++)
        bt_ranking_add(self->rankings[LABEL], *label, seconds, NULL);
    return true;
}

static void add_all(const BtSummary *summary, const Gathering *self)
{
    static const char weighted[] = "its share of the wall clock, given what ran beside it";
    const BtSpans *timed = &self->timed;
    g_autofree double *weights = g_new0(double, timed->spans->len);

    if (self->summed > 0)
        bt_summary_add(summary, "total", "summed time", self->summed, "seconds", "of all commands");
    bt_summarise_schedule(summary, self->schedule, timed, weights);
    for (guint i = 0; i < timed->spans->len; i++) {
        bt_ranking_add(self->rankings[COMMAND], timed->keys->pdata[i], weights[i] / 1000, NULL);
        bt_ranking_add(self->rankings[TARGET], self->targets->pdata[i], weights[i] / 1000, NULL);
    }
    bt_summary_add_ranking(summary, "target", self->rankings[TARGET], "seconds", weighted);
    bt_summary_add_ranking(summary, "command", self->rankings[COMMAND], "seconds", weighted);
    bt_summary_add_ranking(summary, "memory", self->rankings[MEMORY], "bytes", NULL);
    bt_summary_add_ranking(summary, "output", self->rankings[OUTPUT], "bytes", NULL);
    bt_summary_add_ranking(summary, "label", self->rankings[LABEL], "seconds", "summed");
    bt_summary_add_ranking(summary, "type", self->rankings[TYPE], "seconds", "summed");
    bt_summary_add_ranking(summary, "folder", self->rankings[FOLDER], "seconds", "summed");
}

bool bt_summarise_commands(const BtSummary *summary, GError **error)
{
    BtStore *store = summary->call->store;
    g_autoptr(BtSchedule) schedule = bt_build_schedule_load(store, summary->build, error);
    int64_t gibibytes = 0;

    if (!schedule ||
        !bt_params_get_int(summary->call->params, "memory", 1, G_MAXINT32, &gibibytes, error))
        return false;
    if (gibibytes)
        schedule->memory = gibibytes << 30;
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(BtSpan));
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    Gathering self = {summary->build, schedule, {spans, keys}, targets, .texts = texts};

    for (int i = 0; i < RANKINGS; i++)
        self.rankings[i] = bt_ranking_new();
    bool ok = bt_store_each_command(store, summary->build, 0, take_command, &self, error) &&
              bt_store_each_target(store, summary->build, take_target, &self, error);
    if (ok)
        add_all(summary, &self);
    for (int i = 0; i < RANKINGS; i++)
        bt_ranking_free(self.rankings[i]);
    return ok;
}
