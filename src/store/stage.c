#include "store/stage.h"

#include "base/text.h"
#include "model/key.h"
#include "store/command_template.h"

#include <string.h>

BtStage *bt_stage_new(void)
{
    BtStage *stage = g_new0(BtStage, 1);

    for (size_t kind = BT_STEP_SECTION; kind < G_N_ELEMENTS(stage->steps); kind++)
        stage->steps[kind] = g_hash_table_new_full(bt_text_hash, g_str_equal, NULL, g_free);
    stage->command_templates = g_hash_table_new_full(bt_digest_hash, bt_digest_equal, g_free, NULL);
    stage->sections = g_array_new(false, false, sizeof(BtStagedSection));
    stage->targets = g_array_new(false, false, sizeof(BtStagedTarget));
    stage->commands = g_array_new(false, false, sizeof(BtStagedCommand));
    stage->tests = g_array_new(false, false, sizeof(BtStagedTest));
    stage->headers = g_array_new(false, false, sizeof(BtStagedHeader));
    stage->templates = g_array_new(false, false, sizeof(BtStagedHeader));
    stage->diagnostics = g_array_new(false, false, sizeof(BtStagedDiagnostic));
    stage->files = g_array_new(false, false, sizeof(BtStagedFile));
    stage->blobs = bt_blobs_new();
    stage->texts = g_string_chunk_new(64 * 1024);
    stage->key = g_string_new(NULL);
    stage->packed = g_string_new(NULL);
    stage->numbers = g_string_new(NULL);
    return stage;
}

void bt_stage_free(BtStage *stage)
{
    for (size_t kind = BT_STEP_SECTION; kind < G_N_ELEMENTS(stage->steps); kind++)
        g_hash_table_unref(stage->steps[kind]);
    g_hash_table_unref(stage->command_templates);
    g_array_unref(stage->sections);
    g_array_unref(stage->targets);
    g_array_unref(stage->commands);
    g_array_unref(stage->tests);
    g_clear_pointer(&stage->header_sums, bt_header_sums_free);
    g_array_unref(stage->headers);
    g_array_unref(stage->templates);
    g_array_unref(stage->diagnostics);
    g_array_unref(stage->files);
    g_clear_pointer(&stage->evidence, bt_evidence_stage_free);
    g_clear_pointer(&stage->spooled_tests, bt_spool_free);
    g_clear_error(&stage->failure);
    bt_blobs_free(stage->blobs);
    g_string_chunk_free(stage->texts);
    g_string_free(stage->key, true);
    g_string_free(stage->packed, true);
    g_string_free(stage->numbers, true);
    g_free(stage);
}

static const char *keep(BtStage *stage, const char *text)
{
    return text ? g_string_chunk_insert(stage->texts, text) : NULL;
}

static const char *keep_bytes(BtStage *stage, const GString *bytes)
{
    return bytes->len ? g_string_chunk_insert_len(stage->texts, bytes->str, (gssize)bytes->len)
                      : NULL;
}

BtStagedStep *bt_stage_step(BtStage *stage, BtStepKind kind, const char *key)
{
    BtStagedStep *step = g_hash_table_lookup(stage->steps[kind], key);

    if (!step) {
        step = g_new0(BtStagedStep, 1);
        step->key = keep(stage, key);
        g_hash_table_insert(stage->steps[kind], (char *)step->key, step);
    }
    return step;
}

BtStagedCommandTemplate *bt_stage_command_template(BtStage *stage, const GString *packed)
{
    BtDigest digest = bt_digest(packed->str, packed->len);
    BtStagedCommandTemplate *command_template =
        g_hash_table_lookup(stage->command_templates, &digest);

    if (!command_template) {
        command_template = g_new(BtStagedCommandTemplate, 1);
        *command_template =
            (BtStagedCommandTemplate){.digest = digest, .packed = keep_bytes(stage, packed)};
        g_hash_table_add(stage->command_templates, command_template);
    }
    return command_template;
}

/* Takes the command template and the numbers that are in the scratch strings. */
static BtStagedRow new_row(BtStage *stage, BtStepKind kind, const char *key, const GArray *rows,
                           int64_t start_ms)
{
    BtStagedRow row = {
        .step = bt_stage_step(stage, kind, key),
        .command_template =
            kind == BT_STEP_SECTION ? NULL : bt_stage_command_template(stage, stage->packed),
        .numbers = keep_bytes(stage, stage->numbers),
        .numbers_size = (guint)stage->numbers->len,
        .position = rows->len,
        .start_ms = start_ms,
    };

    row.step->uses++;
    g_string_truncate(stage->numbers, 0);
    return row;
}

void bt_stage_folders(BtStage *stage, const char *source_dir, const char *binary_dir)
{
    stage->source_dir = keep(stage, bt_nonempty(source_dir));
    stage->binary_dir = keep(stage, bt_nonempty(binary_dir));
}

void bt_stage_section(BtStage *stage, const BtSection *section)
{
    bool titled = section->title && g_str_has_suffix(section->key, section->title);
    BtStagedSection staged = {
        .row = new_row(stage, BT_STEP_SECTION, section->key, stage->sections, section->start_ms),
        .seconds = section->seconds,
        .title_offset = titled ? (int)(strlen(section->key) - strlen(section->title)) : 0,
        .depth = section->depth,
        .incomplete = section->incomplete,
    };

    g_array_append_val(stage->sections, staged);
}

static BtStagedTarget *find_target(BtStage *stage, const char *name)
{
    BtStagedStep *step = bt_stage_step(stage, BT_STEP_TARGET, name);

    if (step->uses == 0) {
        bt_command_template_of_target(stage->packed, &(BtTarget){NULL});
        BtStagedTarget staged = {
            .row = new_row(stage, BT_STEP_TARGET, name, stage->targets, BT_UNKNOWN),
            .linked_size = BT_UNKNOWN,
            .compiled_size = BT_UNKNOWN,
            .stated_size = BT_UNKNOWN,
        };
        for (int i = 0; i < BT_COMMAND_METRICS; i++)
            staged.metrics[i] = staged.stated[i] = BT_UNKNOWN;
        step->row = g_array_append_val(stage->targets, staged)->len;
    }
    return &g_array_index(stage->targets, BtStagedTarget, step->row - 1);
}

void bt_stage_target(BtStage *stage, const BtTarget *target)
{
    BtStagedTarget *staged = find_target(stage, bt_or(target->name, ""));

    bt_command_template_of_target(stage->packed, target);
    staged->row.command_template = bt_stage_command_template(stage, stage->packed);
    if (!target->has_totals)
        return;
    for (int i = 0; i < BT_COMMAND_METRICS; i++) {
        if (bt_metrics[i].stated)
            staged->stated[i] = bt_target_get(target, &bt_metrics[i]);
    }
    staged->stated_size = target->size;
    staged->failed |= target->failed;
}

/* The step by which links of one file are known, even if their keys already have a repeat number.
 */
static BtStagedStep *written_step(BtStage *stage, const BtCommand *command, BtStagedStep *own)
{
    BtCommand keyless = *command;

    if (!command->key)
        return own;
    keyless.key = NULL;
    bt_command_key(stage->key, &keyless, stage->source_dir, stage->binary_dir);
    return bt_stage_step(stage, BT_STEP_COMMAND, stage->key->str);
}

static void add_to_target(BtStagedTarget *target, const BtStagedCommand *command, const char *kind,
                          BtStagedStep *step)
{
    target->commands++;
    for (int i = 0; i < BT_COMMAND_METRICS; i++)
        target->metrics[i] = bt_metric_add(&bt_metrics[i], target->metrics[i], command->metrics[i]);
    target->failed |= bt_known(command->result) && command->result != 0;
    if (bt_equal(kind, "compile"))
        target->compiled_size = bt_add_known(target->compiled_size, command->size);
    /* A static library is written by several links, and still is one file. */
    if (bt_equal(kind, "link") && command->size > step->linked_size) {
        target->linked_size = bt_add_known(target->linked_size, command->size - step->linked_size);
        step->linked_size = command->size;
    }
}

/* Of the links that write one file, as ar and ranlib do, the last has its size. */
static void note_link(BtStage *stage, BtStagedStep *written)
{
    BtStagedCommand *link =
        &g_array_index(stage->commands, BtStagedCommand, stage->commands->len - 1);

    link->rewritten = false;
    if (written->last_link) {
        BtStagedCommand *other =
            &g_array_index(stage->commands, BtStagedCommand, written->last_link - 1);
        link->rewritten = link->row.start_ms < other->row.start_ms;
        other->rewritten = !link->rewritten;
    }
    if (!link->rewritten)
        written->last_link = stage->commands->len;
}

static int64_t sources_column(int64_t sources)
{
    return bt_sources_are_sound(sources) ? sources : BT_UNKNOWN;
}

void bt_stage_command(BtStage *stage, const BtCommand *command)
{
    const char *name = command->output_count ? bt_or(command->outputs[0].name, "") : "";

    bt_command_key(stage->key, command, stage->source_dir, stage->binary_dir);
    bt_command_template_of_command(stage->packed, stage->numbers, command);

    BtStagedCommand staged = {
        .row = new_row(stage, BT_STEP_COMMAND, stage->key->str, stage->commands, command->start_ms),
        .source = bt_or(keep(stage, command->source), ""),
        .size = bt_command_size(command),
        .result = command->result,
        .sources = sources_column(command->sources),
    };
    for (int i = 0; i < BT_COMMAND_METRICS; i++)
        staged.metrics[i] = bt_command_get(command, &bt_metrics[i]);
    staged.name = bt_equal(name, staged.row.step->key) ? staged.row.step->key : keep(stage, name);
    g_array_append_val(stage->commands, staged);
    if (bt_equal(command->kind, "link") && bt_known(staged.size))
        note_link(stage, written_step(stage, command, staged.row.step));
    if (command->target && !bt_command_encloses(command->kind))
        add_to_target(find_target(stage, command->target), &staged, command->kind,
                      written_step(stage, command, staged.row.step));
    for (size_t i = 0; i < command->file_count; i++)
        bt_stage_file(stage, &command->files[i], BT_STEP_COMMAND, staged.row.position);
}

void bt_stage_test(BtStage *stage, const BtTest *test)
{
    enum { ENTRY_BYTES = 180 }; /* per row, template or blob, with its table entry */
    guint command_templates = g_hash_table_size(stage->command_templates);

    bt_test_key(stage->key, bt_or(test->name, ""));
    bt_command_template_of_test(stage->packed, stage->numbers, test, stage->key->str);

    BtStagedTest staged = {
        .row = new_row(stage, BT_STEP_TEST, stage->key->str, stage->tests, test->start_ms),
        .seconds = test->seconds,
        .status = test->status,
        .output_blob = BT_UNKNOWN,
        .sources = sources_column(test->sources),
    };
    if (test->output_size > 0)
        staged.output = bt_blobs_add(stage->blobs, test->output, test->output_size);
    g_array_append_val(stage->tests, staged);
    stage->test_bytes += ENTRY_BYTES + stage->key->len + staged.row.numbers_size;
    if (g_hash_table_size(stage->command_templates) > command_templates)
        stage->test_bytes += ENTRY_BYTES + stage->packed->len;
    if (staged.output)
        stage->test_bytes += ENTRY_BYTES + g_bytes_get_size(staged.output->compressed);
    for (size_t i = 0; i < test->file_count; i++)
        bt_stage_file(stage, &test->files[i], BT_STEP_TEST, staged.row.position);
}

void bt_stage_header(BtStage *stage, const BtHeader *header)
{
    if (!stage->header_sums)
        stage->header_sums = bt_header_sums_new();
    bt_header_sums_add(stage->header_sums, header);
}

void bt_stage_diagnostic(BtStage *stage, const BtDiagnostic *diagnostic)
{
    g_autofree char *labels = bt_template_from_list(diagnostic->labels);
    BtStagedDiagnostic staged = {*diagnostic, keep(stage, labels)};
    BtDiagnostic *copy = &staged.texts;
    const char **texts[] = {&copy->subproject,  &copy->source,        &copy->text,
                            &copy->context,     &copy->target,        &copy->language,
                            &copy->output,      &copy->line,          &copy->output_type,
                            &copy->working_dir, &copy->exit_condition};

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = keep(stage, *texts[i]);
    copy->labels = NULL;
    g_array_append_val(stage->diagnostics, staged);
}

void bt_stage_file(BtStage *stage, const BtFile *file, BtStepKind owner_kind, guint owner_position)
{
    const void *bytes = file->size ? file->bytes : "";
    g_autofree char *sha1 = g_compute_checksum_for_data(G_CHECKSUM_SHA1, bytes, file->size);
    BtStagedFile staged = {
        .owner_kind = owner_kind,
        .owner_position = owner_position,
        .kind = keep(stage, file->kind),
        .name = keep(stage, bt_or(file->name, file->kind)),
        .type = keep(stage, file->type),
        .subproject = keep(stage, file->subproject),
        .sha1 = keep(stage, sha1),
        .size = (int64_t)file->size,
        .blob = bt_blobs_add(stage->blobs, bytes, file->size),
    };

    g_array_append_val(stage->files, staged);
}

void bt_stage_evidence(BtStage *stage, const BtEvidence *evidence)
{
    g_clear_pointer(&stage->evidence, bt_evidence_stage_free);
    stage->evidence = bt_evidence_stage(evidence, stage->texts);
}

int bt_staged_compare(const void *a, const void *b)
{
    const BtStagedRow *left = *(BtStagedRow *const *)a, *right = *(BtStagedRow *const *)b;

    if (left->step != right->step)
        return strcmp(left->step->key, right->step->key);
    if (left->start_ms != right->start_ms)
        return left->start_ms < right->start_ms ? -1 : 1;
    return BT_COMPARE(left->position, right->position);
}

static int by_step(const void *a, const void *b)
{
    const BtStagedRow *left = a, *right = b;

    if (left->step != right->step)
        return left->step->id < right->step->id ? -1 : 1;
    return left->position < right->position ? -1 : 1;
}

void bt_staged_sort_by_step(GArray *rows)
{
    g_array_sort(rows, by_step);
}
