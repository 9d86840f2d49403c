#include "formats/evidence/gather.h"

#include "base/log.h"
#include "base/machine.h"
#include "base/text.h"
#include "formats/evidence/dependencies.h"
#include "formats/evidence/internal.h"
#include "model/key.h"

struct BtGatherer {
    BtPlace place;
    bool is_local;
    GArray *compiles, *producers;
    GStringChunk *texts;
    GPtrArray *compilers;
    GHashTable *compiler_indices; /* by all that is known of each */
    BtMachine machine;
    const char *host;   /* where the launcher ran */
    int64_t most_cores; /* of this machine, if the build was made here without the launcher */
};

BtGatherer *bt_gatherer_new(const BtGatherFolders *folders)
{
    BtGatherer *gatherer = g_new(BtGatherer, 1);

    *gatherer = (BtGatherer){
        .is_local = folders->is_local,
        .compiles = g_array_new(false, false, sizeof(BtCompile)),
        .producers = g_array_new(false, false, sizeof(BtProducer)),
        .texts = g_string_chunk_new(1 << 16),
        .compilers = g_ptr_array_new_with_free_func(g_free),
        .compiler_indices = g_hash_table_new(NULL, NULL),
        .machine = {NULL, BT_UNKNOWN, BT_UNKNOWN, BT_UNKNOWN},
    };
    bt_place_init(&gatherer->place, folders);
    g_ptr_array_add(gatherer->compilers, NULL);
    return gatherer;
}

/* Equal texts give the same pointer. */
static const char *keep(BtGatherer *gatherer, const char *text)
{
    return bt_nonempty(text) ? g_string_chunk_insert_const(gatherer->texts, text) : NULL;
}

static guint add_compiler(BtGatherer *gatherer, BtCompiler given)
{
    g_autofree char *all = g_strdup_printf("%s\n%s\n%" G_GUINT64_FORMAT, given.name,
                                           bt_or(given.version, ""), given.hash);
    char *identity = (char *)keep(gatherer, all);
    guint index = GPOINTER_TO_UINT(g_hash_table_lookup(gatherer->compiler_indices, identity));

    if (index)
        return index;

    BtCompiler *compiler = g_new(BtCompiler, 1);
    *compiler = (BtCompiler){keep(gatherer, given.name), keep(gatherer, given.version), given.hash};
    index = gatherer->compilers->len;
    g_ptr_array_add(gatherer->compilers, compiler);
    g_hash_table_insert(gatherer->compiler_indices, identity, GUINT_TO_POINTER(index));
    return index;
}

static void add_launch(BtGatherer *gatherer, BtCompile *compile, const BtLaunch *launch)
{
    BtMachine *machine = &gatherer->machine;

    compile->is_launched = true;
    compile->depfile = keep(gatherer, launch->depfile);
    compile->depfile_copy = keep(gatherer, launch->depfile_copy);
    compile->depfile_copy_size = launch->depfile_copy_size;
    compile->launched_us = launch->start_us;
    compile->evidence.cache = launch->cache;
    if (launch->compiler) {
        const char *name = bt_path_name(launch->compiler);
        uint64_t hash = g_ascii_strtoull(bt_or(launch->compiler_hash, ""), NULL, 16);

        compile->evidence.compiler =
            add_compiler(gatherer, (BtCompiler){name, launch->compiler_version, hash});
    }
    gatherer->host = bt_or(gatherer->host, keep(gatherer, launch->host));
    machine->cpu_model = bt_or(machine->cpu_model, keep(gatherer, launch->machine.cpu_model));
    machine->cores = MAX(machine->cores, launch->machine.cores);
    machine->job_slots = MAX(machine->job_slots, launch->machine.job_slots);
    machine->memory = MAX(machine->memory, launch->machine.memory);
}

/* NULL if it is not known. */
static const char *find_working_dir(BtGatherer *gatherer, const BtCommand *command,
                                    const char *ninja_dir)
{
    const BtPlace *place = &gatherer->place;
    const char *folder = bt_or(command->working_dir, bt_or(ninja_dir, place->binary_dir));
    const char *rest = bt_path_below(place->found_dir, folder);

    if (!folder || folder[0] != '/')
        return NULL;
    if (!rest || command->launch_count > 0 || bt_path_below(place->binary_dir, folder))
        return keep(gatherer, folder);
    g_autofree char *as_built = g_build_filename(place->binary_dir, rest, NULL);
    return keep(gatherer, as_built);
}

/* Without the names of files that CMake ends it with, one copy serves a whole target. */
static const char *keep_line(BtGatherer *gatherer, const BtCommand *command)
{
    const char *line = command->line;
    const char *end = line ? bt_or(strstr(line, " -MD -MT "), line + strlen(line)) : NULL;
    g_autofree char *start = line ? g_strndup(line, (size_t)(end - line)) : NULL;

    return keep(gatherer, start);
}

static void add_producer(BtGatherer *gatherer, const char *key, const BtCommand *command,
                         const char *ninja_dir)
{
    const char *output = command->output_count > 0 ? bt_nonempty(command->outputs->name) : NULL;
    BtProducer producer = {
        key,
        keep(gatherer, command->target),
        output && output[0] == '/' ? g_string_chunk_insert(gatherer->texts, output) : NULL,
        keep(gatherer, ninja_dir),
        bt_equal(command->kind, "compile"),
        bt_equal(command->kind, "link")};

    if (gatherer->is_local && output)
        g_array_append_val(gatherer->producers, producer);
}

void bt_gatherer_add(BtGatherer *gatherer, const char *key, const BtCommand *command,
                     const char *ninja_dir)
{
    BtCompile compile = {.start_ms = command->start_ms};

    compile.evidence.key = g_string_chunk_insert(gatherer->texts, key);
    add_producer(gatherer, compile.evidence.key, command, ninja_dir);
    if (!bt_equal(command->kind, "compile"))
        return;
    if (command->launch_count > 0)
        add_launch(gatherer, &compile, command->launch);
    if (gatherer->is_local && command->output_count > 0 && bt_nonempty(command->outputs->name) &&
        bt_known(command->start_ms) && bt_known(command->duration_ms) && command->result <= 0) {
        compile.working_dir = find_working_dir(gatherer, command, ninja_dir);
        compile.ninja_dir = keep(gatherer, ninja_dir);
        compile.output = g_string_chunk_insert(gatherer->texts, command->outputs->name);
        compile.source = keep(gatherer, command->source);
        compile.line = keep_line(gatherer, command);
        compile.language = keep(gatherer, command->language);
        compile.is_fortran = bt_equal(command->language, "Fortran");
        compile.end_ms = command->start_ms + command->duration_ms;
        compile.read_ms = command->start_ms;
    }
    g_array_append_val(gatherer->compiles, compile);
}

static void find_place(BtGatherer *gatherer)
{
    BtPlace *place = &gatherer->place;
    const BtCompile *first = NULL;
    BtThisMachine here;

    BT_EACH (const BtCompile, compile, gatherer->compiles) {
        if (compile->working_dir && !place->is_here) {
            first = first ? first : compile;
            bt_place_recognise(place, compile);
        }
    }
    if (!first)
        return;
    bt_this_machine(&here);
    if (gatherer->host) {
        /* On another host that shares the folder, the system's headers are other files. */
        place->is_here = bt_equal(gatherer->host, here.host);
    } else if (place->is_here) {
        /* Not the cores, since the build may have been limited to fewer than this process. */
        g_autofree char *model = g_utf8_make_valid(here.cpu_model, -1);
        gatherer->most_cores = here.cores;
        gatherer->machine.cpu_model = keep(gatherer, model);
        gatherer->machine.memory = here.memory > 0 ? here.memory : BT_UNKNOWN;
    }

    g_autofree char *source = bt_path_from(first->working_dir, bt_or(first->source, "."));
    bt_place_find_checkout(place, bt_or(place->source_dir, source));
}

static void add_configured_compilers(BtGatherer *gatherer)
{
    g_autoptr(GHashTable) by_language = g_hash_table_new(NULL, NULL);

    BT_EACH (BtCompile, compile, gatherer->compiles) {
        void *index = NULL;

        /* A build within the build has compilers of its own. */
        if (compile->is_launched || !compile->language ||
            !bt_equal(compile->ninja_dir, gatherer->place.found_dir))
            continue;
        if (!g_hash_table_lookup_extended(by_language, compile->language, NULL, &index)) {
            BtCompiler found = bt_configured_compiler(&gatherer->place, compile, gatherer->texts);

            index = GUINT_TO_POINTER(found.name ? add_compiler(gatherer, found) : 0);
            g_hash_table_insert(by_language, (char *)compile->language, index);
        }
        compile->evidence.compiler = GPOINTER_TO_UINT(index);
    }
}

void bt_gatherer_give(BtGatherer *gatherer, BtSink *sink)
{
    g_autoptr(GArray) commands = g_array_new(false, false, sizeof(BtCommandEvidence));
    BtInputFiles *files = bt_input_files_new(&gatherer->place);

    find_place(gatherer);
    bt_give_dependencies(gatherer->producers, gatherer->place.found_dir, gatherer->most_cores,
                         sink);
    g_array_unref(gatherer->producers);
    if (gatherer->place.is_here)
        add_configured_compilers(gatherer);
    g_autoptr(GPtrArray) packed = bt_find_inputs(&gatherer->place, files, gatherer->compiles);
    if (packed->len > 1 && !gatherer->place.is_here)
        bt_note("The content of the compiles' inputs is not recorded, since the build was made "
                "elsewhere; import it where it was built");
    BT_EACH (const BtCompile, compile, gatherer->compiles) {
        if (compile->evidence.set || compile->evidence.compiler || compile->evidence.cache)
            g_array_append_val(commands, compile->evidence);
    }

    g_autoptr(GPtrArray) used = bt_input_files_finish(files);
    if (commands->len > 0)
        sink->evidence(
            sink, &(BtEvidence){commands, used, packed, gatherer->compilers, gatherer->machine});
    bt_input_files_free(files);
    bt_place_clear(&gatherer->place);
    g_array_unref(gatherer->compiles);
    g_string_chunk_free(gatherer->texts);
    g_ptr_array_unref(gatherer->compilers);
    g_hash_table_unref(gatherer->compiler_indices);
    g_free(gatherer);
}
