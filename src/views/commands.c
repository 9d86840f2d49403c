#include "base/text.h"
#include "formats/ninja/ninja.h"
#include "store/evidence_summary.h"
#include "store/steps.h"
#include "views/build_evidence.h"
#include "views/cells.h"
#include "views/choice.h"
#include "views/table.h"

static const BtParamSpec params[] = {
    {"kind", "KIND", "Only commands of this kind", bt_command_kind_names, true},
    {"target", "NAME", "Only those of this target", NULL, true},
    {"type", "TYPE", "Only those of targets of this type", bt_target_type_names, true},
    {"label", "LABEL", "Only those of targets with this label", NULL, true},
    BT_SUBPROJECT_PARAM,
    {NULL},
};

static const BtColumn columns[] = {
    {"key", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"kind", BT_COLUMN_TEXT, BT_BRIEF},
    {"target", BT_COLUMN_TEXT, BT_BRIEF},
    {"source", BT_COLUMN_TEXT},
    {"outputs", BT_COLUMN_JSON},
    {"start", BT_COLUMN_TIME},
    {"seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {"result", BT_COLUMN_NUMBER},
    {"language", BT_COLUMN_TEXT},
    {"config", BT_COLUMN_TEXT},
    {"command", BT_COLUMN_TEXT},
    {"working_dir", BT_COLUMN_TEXT},
    {"cpu_seconds", BT_COLUMN_SECONDS},
    {"peak_rss", BT_COLUMN_BYTES},
    {"size", BT_COLUMN_BYTES, BT_BRIEF},
    {"measurements", BT_COLUMN_JSON},
    {"subproject", BT_COLUMN_TEXT},
    {"cache", BT_COLUMN_TEXT},
    {"compiler", BT_COLUMN_TEXT},
    {"inputs", BT_COLUMN_NUMBER},
    {"input_bytes", BT_COLUMN_BYTES},
    {NULL},
};

typedef struct {
    BtTable *table;
    BtWanted kinds, targets, types, labels, subprojects;
    GHashTable *fitting; /* the targets that have the wanted type and labels */
    GString *outputs, *measurements;
    const BtBuildEvidence *loaded;
    GArray *inputs; /* scratch */
} Walk;

static bool note_target(void *context, const BtTarget *target)
{
    const Walk *walk = context;

    if (bt_is_wanted(walk->types, bt_target_type(target->cmake_type)) &&
        bt_has_labels(walk->labels, target->labels))
        g_hash_table_add(walk->fitting, g_strdup(target->name));
    return true;
}

static bool is_wanted(const Walk *walk, const BtCommand *command)
{
    if (!bt_is_wanted(walk->kinds, command->kind) ||
        !bt_is_wanted(walk->targets, command->target) ||
        !bt_is_wanted(walk->subprojects, command->subproject))
        return false;
    if (command->target)
        return (!*walk->types && !*walk->labels) ||
               g_hash_table_contains(walk->fitting, command->target);
    /* CMake names no target for add_custom_target, so its commands represent it. */
    return !*walk->labels &&
           bt_is_wanted(walk->types, g_str_equal(command->kind, "custom") ? "custom" : NULL);
}

typedef struct {
    const char *cache, *compiler;
    int64_t inputs, input_bytes;
} EvidenceCells;

static EvidenceCells evidence_cells(const Walk *walk, const char *key)
{
    static const char *const cache_results[] = {
        [BT_CACHE_UNUSED] = "unused", [BT_CACHE_MISS] = "miss", [BT_CACHE_HIT] = "hit"};
    const BtEvidence *evidence = walk->loaded->evidence;
    const BtCommandEvidence *it = bt_build_evidence_find(walk->loaded, key);

    if (!it)
        return (EvidenceCells){.inputs = BT_UNKNOWN, .input_bytes = BT_UNKNOWN};
    if (it->set)
        bt_input_set_unpack(evidence->sets->pdata[it->set], walk->inputs);
    return (EvidenceCells){cache_results[it->cache],
                           it->compiler ? bt_compiler_text(evidence->compilers->pdata[it->compiler])
                                        : NULL,
                           it->set ? (int64_t)walk->inputs->len : BT_UNKNOWN, it->input_bytes};
}

static bool wants_evidence(const BtTable *table)
{
    return bt_table_wants(table, "cache") || bt_table_wants(table, "compiler") ||
           bt_table_wants(table, "inputs") || bt_table_wants(table, "input_bytes");
}

static bool add_command(void *context, const BtCommand *it)
{
    const Walk *walk = context;

    if (!is_wanted(walk, it))
        return true;

    EvidenceCells cells = evidence_cells(walk, it->key);
    g_autofree char *original = bt_ninja_original_source(it->source, it->working_dir);
    return bt_table_add_step(
        walk->table,
        BT_VALUES(bt_text(it->key), bt_text(it->kind), bt_text(it->target),
                  bt_text(bt_or(original, it->source)),
                  bt_outputs_cell(walk->outputs, it->outputs, it->output_count),
                  bt_int(it->start_ms), bt_real(bt_ms_to_seconds(it->duration_ms)),
                  bt_int(it->result), bt_text(it->language), bt_text(it->config), bt_text(it->line),
                  bt_text(it->working_dir), bt_real(bt_ms_to_seconds(it->cpu_ms)),
                  bt_int(it->peak_rss), bt_int(bt_command_size(it)),
                  bt_measurements_cell(walk->measurements, it->measurements, it->measurement_count),
                  bt_text(it->subproject), bt_text(cells.cache), bt_text(cells.compiler),
                  bt_int(cells.inputs), bt_int(cells.input_bytes)),
        BT_STEP_COMMAND, it);
}

static bool note_name(void *names, const BtTarget *target)
{
    g_ptr_array_add(names, g_strdup(target->name));
    return true;
}

static bool hint_unknown_target(const BtViewCall *call, const BtBuild *build, const char *wanted,
                                GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    if (!bt_store_each_target(call->store, build, note_name, names, error))
        return false;
    g_ptr_array_add(names, NULL);

    const char *const *all = (const char *const *)names->pdata;
    g_autofree char *suggestion = bt_text_suggestion(wanted, all, "");
    if (!g_strv_contains(all, wanted))
        bt_table_set_hint(call->table, "build %" G_GINT64_FORMAT " has no target '%s'%s", build->id,
                          wanted, suggestion);
    return true;
}

static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(BtBuild) build = bt_choose_build(call, error);
    g_autoptr(GHashTable) fitting = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) outputs = g_string_new(NULL);
    g_autoptr(GString) measurements = g_string_new(NULL);
    g_autoptr(GArray) inputs = g_array_new(false, false, sizeof(guint));
    g_auto(BtBuildEvidence) loaded = {NULL};
    Walk walk = {
        .table = call->table,
        .kinds = bt_params_get_all(call->params, "kind"),
        .targets = bt_params_get_all(call->params, "target"),
        .types = bt_params_get_all(call->params, "type"),
        .labels = bt_params_get_all(call->params, "label"),
        .subprojects = bt_params_get_all(call->params, "subproject"),
        .fitting = fitting,
        .outputs = outputs,
        .measurements = measurements,
        .loaded = &loaded,
        .inputs = inputs,
    };
    bool by_target = *walk.types || *walk.labels;
    bool filtered = by_target || *walk.kinds || *walk.targets || *walk.subprojects;

    return build &&
           (!wants_evidence(call->table) ||
            bt_build_evidence_load(&loaded, call->store, build, error)) &&
           (!by_target || bt_store_each_target(call->store, build, note_target, &walk, error)) &&
           bt_store_each_command(call->store, build,
                                 filtered ? 0 : bt_table_top(call->table, "seconds"), add_command,
                                 &walk, error) &&
           (!*walk.targets || !bt_table_is_empty(call->table) ||
            hint_unknown_target(call, build, *walk.targets, error));
}

const BtView bt_view_commands = {
    .name = "commands",
    .summary = "Show a build's compiles, links and other commands",
    .examples = "buildtrend commands --kind compile --sort -seconds --limit 20\n"
                "buildtrend commands --group Nightly --site dane --name gcc --format json",
    .params = params,
    .columns = columns,
    .adds_metrics = true,
    .run = run,
};
