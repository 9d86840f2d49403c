#include "cdash/graphql/steps.h"

#include "base/text.h"
#include "cdash/graphql/step_rows.h"
#include "store/files.h"
#include "store/steps.h"

#include <string.h>

enum { ITEM_BITS = 14 }; /* of an id, to tell apart the measurements or outputs of one step */

static const char *const listed_kinds[] = {"compile",       "link",    "custom", "cmake_build",
                                           "cmake_install", "install", NULL};

typedef struct {
    BtCdashArena *arena;
    BtCdashBuild *top;
    GPtrArray *instead; /* takes the rows in place of their owners' lists */
} Loader;

static BtCdashBuild *top_of(const BtCdashBuild *build)
{
    return build->parent ? build->parent : (BtCdashBuild *)build;
}

static Step step_at(const Loader *loader, int64_t position, const char *subproject)
{
    return (Step){bt_cdash_step_id(loader->top->id, position),
                  bt_cdash_owner(loader->top, subproject)};
}

static void *add_row(const Loader *loader, const void *owner, BtCdashKind kind, size_t size)
{
    void *row = bt_cdash_allocate(loader->arena, size);

    g_ptr_array_add(loader->instead ? loader->instead : bt_cdash_list(loader->arena, owner, kind),
                    row);
    return row;
}

static int64_t item_id(int64_t step_id, size_t index)
{
    return (int64_t)(((uint64_t)step_id << ITEM_BITS) + index);
}

static bool add_target(void *data, const BtTarget *it)
{
    static const char *const types[] = {"STATIC_LIBRARY",
                                        "MODULE_LIBRARY",
                                        "SHARED_LIBRARY",
                                        "OBJECT_LIBRARY",
                                        "INTERFACE_LIBRARY",
                                        "EXECUTABLE",
                                        NULL};
    Loader *loader = data;
    BtCdashArena *arena = loader->arena;
    Step step = step_at(loader, it->position, it->subproject);
    Target *row = add_row(loader, step.build, BT_CDASH_TARGETS, sizeof *row);
    bool known = it->cmake_type && g_strv_contains(types, it->cmake_type);

    *row = (Target){step, bt_cdash_intern(arena, it->name),
                    known ? bt_cdash_intern(arena, it->cmake_type) : "UNKNOWN", it->duration_ms,
                    bt_cdash_names(arena, it->labels)};
    g_hash_table_insert(arena->targets, (char *)row->name, row);
    return true;
}

static Measurement measurement_of(BtCdashArena *arena, int64_t id, const BtMeasurement *it)
{
    return (Measurement){id, bt_cdash_intern(arena, it->name), bt_cdash_intern(arena, it->type),
                         bt_cdash_copy(arena, it->text)};
}

static bool add_command(void *data, const BtCommand *it)
{
    Loader *loader = data;
    BtCdashArena *arena = loader->arena;

    if (!g_strv_contains(listed_kinds, it->kind))
        return true;
    Step step = step_at(loader, it->position, it->subproject);
    Command *row = add_row(loader, step.build, BT_CDASH_COMMANDS, sizeof *row);
    bool compiles = bt_equal(it->kind, "compile"), links = bt_equal(it->kind, "link");
    *row = (Command){
        .step = step,
        .kind = bt_cdash_intern(arena, it->kind),
        .line = bt_cdash_copy(arena, it->line),
        .working_dir = bt_cdash_intern(arena, it->working_dir),
        .source = compiles ? bt_cdash_copy(arena, it->source) : NULL,
        .language = compiles || links ? bt_cdash_intern(arena, it->language) : NULL,
        .config = compiles || links ? bt_cdash_intern(arena, it->config) : NULL,
        .target = bt_cdash_intern(arena, it->target),
        .start_ms = bt_known(it->start_ms) ? it->start_ms : step.build->start_ms,
        .duration_ms = it->duration_ms,
        .result = it->result,
        .measurements = bt_cdash_new_rows(arena, it->measurement_count, sizeof(Measurement)),
        .outputs = bt_cdash_new_rows(arena, it->output_count, sizeof(Output)),
    };
    for (size_t i = 0; i < it->measurement_count; i++)
        *(Measurement *)row->measurements.at[i] =
            measurement_of(arena, item_id(step.id, i), &it->measurements[i]);
    for (size_t i = 0; i < it->output_count; i++)
        *(Output *)row->outputs.at[i] = (Output){
            item_id(step.id, i), bt_cdash_copy(arena, it->outputs[i].name), it->outputs[i].size};
    const Target *target = it->target ? g_hash_table_lookup(arena->targets, it->target) : NULL;
    if (target && !loader->instead)
        g_ptr_array_add(bt_cdash_list(arena, target, BT_CDASH_COMMANDS), row);
    return true;
}

static bool add_test(void *data, const BtTest *it)
{
    static const char *const statuses[] = {"PASSED", "FAILED", "NOT_RUN"};
    static const char *const shown_elsewhere[] = {"Execution Time", "Command Line",
                                                  "Completion Status", "Exit Code", NULL};
    Loader *loader = data;
    BtCdashArena *arena = loader->arena;
    Step step = step_at(loader, it->position, it->subproject);
    Test *row = add_row(loader, step.build, BT_CDASH_TESTS, sizeof *row);

    *row = (Test){
        .step = step,
        .name = bt_cdash_copy(arena, it->name),
        .status = statuses[it->status],
        .details = bt_cdash_intern(arena, it->details),
        .path = bt_cdash_intern(arena, it->path),
        .line = bt_cdash_copy(arena, it->line),
        .start_ms = it->start_ms,
        .output_blob = it->output_blob,
        .seconds = it->seconds,
        .labels = bt_cdash_names(arena, it->labels),
        .measurements = bt_cdash_new_rows(arena, it->measurement_count, sizeof(Measurement)),
    };
    row->measurements.count = 0;
    for (size_t i = 0; i < it->measurement_count; i++) {
        if (g_strv_contains(shown_elsewhere, it->measurements[i].name))
            continue;
        Measurement *item = row->measurements.at[row->measurements.count++];
        *item = measurement_of(arena, item_id(step.id, i), &it->measurements[i]);
        item->attached_to = g_ascii_strcasecmp(item->type, "file") == 0 ? row : NULL;
    }
    return true;
}

static bool add_diagnostic(void *data, const BtDiagnostic *it)
{
    Loader *loader = data;
    Step step = step_at(loader, it->position, it->subproject);
    Diagnostic *row = add_row(loader, step.build, BT_CDASH_ERRORS, sizeof *row);
    BtDiagnostic *copy = &row->it;
    const char **texts[] = {
        &copy->source, &copy->text, &copy->context,     &copy->target,      &copy->language,
        &copy->output, &copy->line, &copy->output_type, &copy->working_dir, &copy->exit_condition};

    *row = (Diagnostic){step.id, it->is_error ? "ERROR" : "WARNING", *it,
                        bt_cdash_names(loader->arena, it->labels)};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = bt_cdash_intern(loader->arena, *texts[i]);
    return true;
}

static bool add_section(void *data, int64_t build_id, const BtSection *it)
{
    Loader *loader = data;
    guint position = bt_cdash_list(loader->arena, loader->top, BT_CDASH_SECTIONS)->len;
    Section *row = add_row(loader, loader->top, BT_CDASH_SECTIONS, sizeof *row);

    *row = (Section){bt_cdash_step_id(build_id, position),
                     bt_cdash_copy(loader->arena, it->key),
                     bt_cdash_copy(loader->arena, it->title),
                     it->depth,
                     it->start_ms,
                     it->seconds};
    return true;
}

static bool add_files(BtStore *store, Loader *loader, GError **error)
{
    g_autoptr(GPtrArray) files = bt_store_find_files(store, loader->top->stored, error);
    BtCdashArena *arena = loader->arena;

    for (guint i = 0; files && i < files->len; i++) {
        const BtStoredFile *it = files->pdata[i];
        File *row = add_row(loader, bt_cdash_owner(loader->top, it->subproject), BT_CDASH_FILES,
                            sizeof *row);
        bool of_test = it->owner_kind == BT_STEP_TEST;
        *row = (File){it->id,
                      it->size,
                      it->blob,
                      of_test ? bt_cdash_step_id(loader->top->id, it->owner_position) : 0,
                      bt_cdash_intern(arena, it->kind),
                      bt_cdash_copy(arena, it->name),
                      bt_cdash_copy(arena, it->sha1)};
    }
    return files != NULL;
}

static bool load(BtCdashContext *context, Loader *loader, BtCdashKind kind)
{
    const BtBuild *build = loader->top->stored;
    BtStore *store = context->store;

    if (kind == BT_CDASH_COMMANDS)
        bt_cdash_steps(context, loader->top, BT_CDASH_TARGETS);
    GError **error = bt_cdash_error(context);
    switch (kind) {
    case BT_CDASH_TARGETS:
        return bt_store_each_target(store, build, add_target, loader, error);
    case BT_CDASH_COMMANDS:
        return bt_store_each_command(store, build, 0, add_command, loader, error);
    case BT_CDASH_TESTS:
        return bt_store_each_test(store, build, add_test, loader, error);
    case BT_CDASH_ERRORS:
        return bt_store_each_diagnostic(store, build, add_diagnostic, loader, error);
    case BT_CDASH_SECTIONS:
        return bt_store_each_section(store, &(BtBuildFilter){.id = build->id}, add_section, loader,
                                     error);
    default:
        return add_files(store, loader, error);
    }
}

BtCdashRows bt_cdash_steps_of(BtCdashContext *context, const BtCdashBuild *build, const void *owner,
                              BtCdashKind kind)
{
    BtCdashArena *arena = bt_cdash_arena(context, build);

    if (arena->failed)
        bt_fail(bt_cdash_error(context), BT_ERROR_UNAVAILABLE, "the build could not be read");
    else if (!arena->loaded[kind])
        arena->failed = !load(context, &(Loader){arena, top_of(build)}, kind);
    arena->loaded[kind] = true;
    return bt_cdash_rows(bt_cdash_list(arena, owner, kind));
}

BtCdashRows bt_cdash_steps(BtCdashContext *context, const BtCdashBuild *build, BtCdashKind kind)
{
    return bt_cdash_steps_of(context, build, build, kind);
}

BtCdashRows bt_cdash_read_steps(const BtCdashCall *call)
{
    return bt_cdash_steps(call->context, call->row, (BtCdashKind)call->field->reader.number);
}

BtCdashRows bt_cdash_read_files(const BtCdashCall *call)
{
    BtCdashRows all = bt_cdash_steps(call->context, call->row, BT_CDASH_FILES);
    const char *kind = call->field->reader.key;
    void **chosen = bt_cdash_allocate(bt_cdash_arena(call->context, call->row),
                                      (all.count + 1) * sizeof *chosen);
    size_t count = 0;

    for (size_t i = 0; i < all.count; i++) {
        File *file = all.at[bt_equal(kind, "note") ? all.count - 1 - i : i];
        if (bt_equal(file->kind, kind))
            chosen[count++] = file;
    }
    return (BtCdashRows){chosen, count};
}

static BtCdashRows commands_between(BtCdashContext *context, BtCdashArena *arena, BtCdashBuild *top,
                                    int64_t from, int64_t to)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    Loader loader = {arena, top, found};

    bt_store_each_command_between(context->store, top->stored, from, to, add_command, &loader,
                                  bt_cdash_error(context));
    void **at = bt_cdash_allocate(arena, (found->len + 1) * sizeof *at);
    for (guint i = 0; i < found->len; i++)
        at[i] = found->pdata[i];
    return (BtCdashRows){at, found->len};
}

bool bt_cdash_some_commands(BtCdashContext *context, const BtCdashBuild *build, size_t skip,
                            size_t count, BtCdashRows *rows, size_t *total)
{
    size_t stored = (size_t)build->stored->commands;

    if (build->parent || build->children->len || count >= stored / 4 ||
        bt_cdash_arena(context, build)->loaded[BT_CDASH_COMMANDS])
        return false;
    g_autoptr(GArray) unlisted = bt_store_find_other_commands(
        context->store, build->stored, listed_kinds, bt_cdash_error(context));
    if (!unlisted)
        return false;
    int64_t from = (int64_t)skip, to = (int64_t)(skip + count);
    for (guint i = 0; i < unlisted->len; i++) {
        from += g_array_index(unlisted, int64_t, i) <= from;
        to += g_array_index(unlisted, int64_t, i) < to;
    }
    *total = stored - MIN(stored, unlisted->len);
    *rows = commands_between(context, bt_cdash_arena(context, build), top_of(build), from, to);
    return true;
}

void *bt_cdash_find_command(BtCdashContext *context, int64_t id)
{
    BtCdashBuild *build = bt_cdash_build_or_null(context, bt_cdash_step_build(id));
    int64_t position = bt_cdash_step_position(id);
    BtCdashRows rows = build && !build->parent
                           ? commands_between(context, context->kept, build, position, position + 1)
                           : (BtCdashRows){0};

    return rows.count ? rows.at[0] : NULL;
}

static Test *copy_test(BtCdashArena *arena, const Test *test)
{
    Test *copy = bt_cdash_allocate(arena, sizeof *copy);
    const char **texts[] = {&copy->name, &copy->details, &copy->path, &copy->line};

    *copy = *test;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = bt_cdash_intern(arena, *texts[i]);
    copy->labels = bt_cdash_new_rows(arena, test->labels.count, sizeof(BtCdashName));
    for (size_t i = 0; i < test->labels.count; i++) {
        const BtCdashName *it = test->labels.at[i];
        *(BtCdashName *)copy->labels.at[i] =
            (BtCdashName){it->id, bt_cdash_intern(arena, it->text)};
    }
    copy->measurements = bt_cdash_new_rows(arena, test->measurements.count, sizeof(Measurement));
    for (size_t i = 0; i < test->measurements.count; i++) {
        const Measurement *it = test->measurements.at[i];
        Measurement *item = copy->measurements.at[i];
        *item = measurement_of(arena, it->id, &(BtMeasurement){it->name, it->type, it->text});
        item->attached_to = it->attached_to ? copy : NULL;
    }
    return copy;
}

void *bt_cdash_keep_test(BtCdashContext *context, int64_t id)
{
    const BtCdashBuild *top = bt_cdash_build_or_null(context, bt_cdash_step_build(id));

    for (guint i = 0; top && i <= top->children->len; i++) {
        BtCdashRows tests =
            bt_cdash_steps(context, i ? top->children->pdata[i - 1] : top, BT_CDASH_TESTS);
        Test **found = tests.count ? bsearch(&(const int64_t *){&id}, tests.at, tests.count,
                                             sizeof(void *), bt_cdash_by_row_id)
                                   : NULL;
        if (found)
            return copy_test(context->kept, *found);
    }
    return NULL;
}
