#include "store/evidence_write.h"

#include "base/log.h"
#include "base/text.h"
#include "store/catalogue.h"
#include "store/evidence.h"
#include "store/evidence_row.h"
#include "store/evidence_summary.h"
#include "store/internal.h"

#include <string.h>

typedef struct {
    const BtItem *item; /* NULL if there is none */
    uint64_t hash;
    int64_t bytes;
} Set;

/* The evidence that is stored, or that which is new. The arrays have its indices. */
typedef struct {
    const BtEvidence *evidence;
    guint *path_ids; /* 0 where there is no file */
    Set *sets;       /* each once a command has needed it */
    const BtItem **compilers;
} Source;

typedef struct {
    int32_t step;
    BtCacheResult cache;
    Set set;
    const BtItem *compiler;
    const char *compiler_text;
} Command;

/* What sets need of a file, close together. */
typedef struct {
    const BtInputFile *file; /* NULL if this build has none at the path */
    uint64_t mixed_hash;
    int64_t size;
} File;

typedef struct {
    BtStore *store;
    const BtBuild *build;
    BtItems *items;
    GArray *files;           /* File, by the id of its path */
    GArray *commands;        /* Command, by step; `step` is 0 where there is none */
    GArray *members, *spare; /* scratch: guint */
    guint broken_sets;
} Writer;

/* So that a sum of hashes, which has no order, is as good as a hash. */
static uint64_t mix(uint64_t hash)
{
    hash = GUINT64_TO_LE(hash);
    memcpy(&hash, bt_digest(&hash, sizeof hash).bytes, sizeof hash);
    return GUINT64_FROM_LE(hash);
}

static void add_file(Writer *self, guint path_id, const BtInputFile *file)
{
    if (path_id >= self->files->len)
        g_array_set_size(self->files, path_id + 1);

    File *known = &g_array_index(self->files, File, path_id);
    if (!known->file || (!known->file->hash && file->hash))
        *known = (File){file, file->hash ? mix(file->hash) : 0, file->size};
}

static Source add_files(Writer *self, const BtEvidence *evidence)
{
    const BtInputFile *const *files = (const BtInputFile *const *)evidence->files->pdata;
    g_autofree const BtItem **paths = g_new0(const BtItem *, evidence->files->len);
    Source source = {evidence, g_new0(guint, evidence->files->len),
                     g_new0(Set, evidence->sets->len),
                     g_new0(const BtItem *, evidence->compilers->len)};

    for (guint i = 1; i < evidence->files->len; i++) {
        if (files[i])
            paths[i] =
                bt_items_add(self->items, BT_ITEM_PATH, files[i]->path, strlen(files[i]->path));
    }
    bt_items_store(self->items, self->store->db, self->build->job_id);
    for (guint i = 1; i < evidence->files->len; i++) {
        if (paths[i]) {
            source.path_ids[i] = paths[i]->id;
            add_file(self, paths[i]->id, files[i]);
        }
    }
    return source;
}

static void clear_source(Source *source)
{
    g_free(source->path_ids);
    g_free(source->sets);
    g_free(source->compilers);
}

/* A radix sort: comparing would take most of the time of an import. */
static void sort_members(Writer *self)
{
    enum { BITS = 8, DIGITS = 1 << BITS };

    g_array_set_size(self->spare, self->members->len);
    for (guint shift = 0; shift < 32 && self->files->len >> shift; shift += BITS) {
        GArray *from = self->members, *to = self->spare;
        guint next[DIGITS + 1] = {0};

        for (guint i = 0; i < from->len; i++)
            next[(g_array_index(from, guint, i) >> shift) % DIGITS + 1]++;
        for (guint digit = 1; digit < DIGITS; digit++)
            next[digit] += next[digit - 1];
        for (guint i = 0; i < from->len; i++) {
            guint id = g_array_index(from, guint, i);
            g_array_index(to, guint, next[(id >> shift) % DIGITS]++) = id;
        }
        self->members = to;
        self->spare = from;
    }
}

/* Leaves the ids of the set's paths in `members`, ascending. False if it names no file. */
static bool find_members(Writer *self, const Source *source, guint index)
{
    bool ascending = true;

    bt_input_set_unpack(source->evidence->sets->pdata[index], self->members);
    guint *ids = (guint *)(void *)self->members->data;
    for (guint i = 0; i < self->members->len; i++) {
        ids[i] = ids[i] < source->evidence->files->len ? source->path_ids[ids[i]] : 0;
        if (!ids[i])
            return false;
        ascending &= i == 0 || ids[i - 1] <= ids[i];
    }
    if (!ascending)
        sort_members(self);
    return self->members->len > 0;
}

static Set make_set(Writer *self, const Source *source, guint index)
{
    if (!find_members(self, source, index)) {
        self->broken_sets++;
        return (Set){NULL};
    }

    guint *ids = (guint *)(void *)self->members->data, count = 0;
    bool hashed = true, sized = true;
    Set set = {NULL};
    for (guint i = 0; i < self->members->len; i++) {
        const File *file = &g_array_index(self->files, File, ids[i]);

        if (count > 0 && ids[count - 1] == ids[i])
            continue;
        ids[count++] = ids[i];
        set.hash += file->mixed_hash;
        set.bytes = bt_add_known(set.bytes, file->size);
        hashed &= file->mixed_hash != 0;
        sized &= file->size >= 0;
    }

    g_autoptr(GBytes) packed = bt_input_set_pack(ids, count);
    return (Set){bt_items_add(self->items, BT_ITEM_SET, g_bytes_get_data(packed, NULL),
                              g_bytes_get_size(packed)),
                 hashed ? MAX(set.hash, 1) : 0, sized ? set.bytes : BT_UNKNOWN};
}

static void add_command(Writer *self, Source *source, const BtCommandEvidence *given)
{
    if ((guint)given->step >= self->commands->len)
        g_array_set_size(self->commands, (guint)given->step + 1);

    Command *command = &g_array_index(self->commands, Command, given->step);
    command->step = given->step;
    if (command->cache == BT_CACHE_UNKNOWN)
        command->cache = given->cache;
    if (!command->set.item && given->set) {
        if (!source->sets[given->set].item)
            source->sets[given->set] = make_set(self, source, given->set);
        command->set = source->sets[given->set];
    }
    if (!command->compiler && given->compiler) {
        const BtCompiler *compiler = source->evidence->compilers->pdata[given->compiler];

        if (!source->compilers[given->compiler])
            source->compilers[given->compiler] = bt_items_add_compiler(self->items, compiler);
        command->compiler = source->compilers[given->compiler];
        command->compiler_text = bt_compiler_text(compiler);
    }
}

static void save_row(Writer *self)
{
    g_autofree const BtItem **versions = g_new0(const BtItem *, self->files->len);
    g_auto(BtEvidenceRow) row = {g_array_new(false, false, sizeof(BtCommandEvidence)),
                                 g_array_new(false, false, sizeof(BtFileVersion))};

    for (guint id = 0; id < self->files->len; id++) {
        const BtInputFile *file = g_array_index(self->files, File, id).file;
        versions[id] = file ? bt_items_add_file(self->items, file) : NULL;
    }
    bt_items_store(self->items, self->store->db, self->build->job_id);
    for (guint id = 0; id < self->files->len; id++) {
        if (versions[id])
            g_array_append_vals(row.files, &(BtFileVersion){id, versions[id]->id}, 1);
    }
    for (guint step = 0; step < self->commands->len; step++) {
        const Command *it = &g_array_index(self->commands, Command, step);
        BtCommandEvidence command = {
            .step = it->step,
            .set = it->set.item ? it->set.item->id : 0,
            .compiler = it->compiler ? it->compiler->id : 0,
            .cache = it->cache,
            .inputs_hash = it->set.hash,
            .input_bytes = it->set.item ? it->set.bytes : BT_UNKNOWN,
        };
        if (it->step)
            g_array_append_val(row.commands, command);
    }
    bt_evidence_row_save(self->store->db, self->build->id, &row);
}

static void save_summary(const Writer *self, BtMachine machine)
{
    g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
    BtEvidenceSummary summary = {self->build->id, .machine = machine};
    guint most = 0;

    for (guint step = 0; step < self->commands->len; step++) {
        const Command *it = &g_array_index(self->commands, Command, step);

        summary.cache_hits += it->cache == BT_CACHE_HIT;
        summary.cache_misses += it->cache == BT_CACHE_MISS;
        if (!it->compiler)
            continue;
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(uses, it->compiler)) + 1;
        g_hash_table_insert(uses, (void *)it->compiler, GUINT_TO_POINTER(count));
        if (count > most || (count == most && g_strcmp0(it->compiler_text, summary.compiler) < 0)) {
            summary.compiler = it->compiler_text;
            most = count;
        }
    }
    if (summary.cache_hits + summary.cache_misses == 0)
        summary.cache_hits = summary.cache_misses = BT_UNKNOWN;
    bt_evidence_summary_save(self->store, &summary);
}

static void write_both(BtStore *store, const BtBuild *build, const BtEvidence *stored,
                       const BtEvidence *given)
{
    g_autoptr(BtItems) items = bt_items_new();
    Writer self = {store,
                   build,
                   items,
                   .files = g_array_new(false, true, sizeof(File)),
                   .commands = g_array_new(false, true, sizeof(Command)),
                   .members = g_array_new(false, false, sizeof(guint)),
                   .spare = g_array_new(false, false, sizeof(guint))};
    Source sources[2];
    guint count = 0;

    if (stored)
        sources[count++] = add_files(&self, stored);
    sources[count++] = add_files(&self, given);
    for (Source *source = sources; source < sources + count; source++) {
        const GArray *commands = source->evidence->commands;

        for (guint i = 0; i < commands->len; i++)
            add_command(&self, source, &g_array_index(commands, BtCommandEvidence, i));
        clear_source(source);
    }
    if (self.broken_sets > 0)
        bt_note("Left out the inputs of %u commands, which name files that are not in the evidence",
                self.broken_sets);
    save_row(&self);
    save_summary(&self, given->machine);
    g_array_unref(self.files);
    g_array_unref(self.commands);
    g_array_unref(self.members);
    g_array_unref(self.spare);
}

void bt_evidence_write(BtStore *store, const BtBuild *build, BtEvidence *evidence)
{
    g_autoptr(GPtrArray) builds = g_ptr_array_new();

    /* Its summary could not be added to, since it is not known which commands that counts. */
    if (build->pruned)
        return;
    g_ptr_array_add(builds, (void *)build);
    bt_catalogue_resolve_evidence(store->db, build->job_id, evidence->commands);

    /* Inside a transaction errors are sticky, and the caller reports them. */
    g_autoptr(BtEvidenceList) stored = bt_store_load_evidence(store, builds, NULL);
    if (stored)
        write_both(store, build, bt_evidence_list_get(stored, 0), evidence);
}
