#include "analysis/includes/unit.h"

#include "base/each.h"
#include "base/text.h"
#include "model/key.h"

#include <limits.h>

#define UNREAD G_MAXUINT /* an input that has no node yet */

enum { MAX_SAMPLES = 1000 };

typedef struct {
    guint node, next_line;
} Frame;

struct BtUnitSpace {
    const BtIncludeLines *lines;
    GArray *files;
    guint *node_of;            /* for each file of the build; 0 unless it is an input */
    bool *is_precompiled;      /* likewise */
    bool *is_included;         /* likewise: see mark_included */
    guint source, precompiled; /* files */
    guint8 *untaken, compiler; /* for each line, the compilers that can skip it, as bits */
    Frame *stack;
    guint *finished, finished_count; /* nodes, each after all that came in through it */
    guint *first_in, *next_in;       /* for each node and edge: the edges to it, from 1 */
};
typedef struct BtUnitSpace Space;

static bool precompiles(const BtWorkItem *item)
{
    return g_str_has_suffix(item->key, ".gch") || g_str_has_suffix(item->key, ".pch");
}

/* The input that is named as the source is, or else as the object is without its extension. */
static guint find_source(const Space *space, const BtWorkItem *item)
{
    const char *dot = strrchr(item->key, '.');
    g_autofree char *stem = dot ? g_strndup(item->key, (size_t)(dot - item->key)) : NULL;
    const char *path = bt_or(item->source, bt_or(stem, ""));
    const GArray *named = bt_files_named(space->lines->graph, path);
    guint found = 0;

    for (guint i = 0; named && i < named->len; i++) {
        guint file = g_array_index(named, guint, i);
        if (space->node_of[file] &&
            (!found || g_str_has_suffix(path, bt_input_file(space->lines->evidence, file)->path)))
            found = file;
    }
    return found;
}

const GArray *bt_unit_list_files(BtUnit *unit, const BtWorkItem *item)
{
    Space *space = unit->space;
    const BtEvidence *evidence = space->lines->evidence;
    guint kept = 0;

    BT_EACH (const guint, file, space->files)
        space->node_of[*file] = 0;
    g_array_set_size(space->files, 0);
    if (!item->evidence || !item->evidence->set)
        return NULL;
    bt_input_set_unpack(evidence->sets->pdata[item->evidence->set], space->files);
    space->precompiled = 0;
    space->compiler = 1U << item->evidence->compiler % CHAR_BIT;
    BT_EACH (const guint, file, space->files) {
        if (*file >= evidence->files->len || !bt_input_file(evidence, *file) ||
            space->node_of[*file])
            continue;
        space->node_of[*file] = UNREAD;
        if (space->is_precompiled[*file] && !precompiles(item))
            space->precompiled = *file;
        g_array_index(space->files, guint, kept++) = *file;
    }
    space->source = find_source(space, item);
    return g_array_set_size(space->files, kept);
}

/* CMake's own is known by its name, since an earlier build may have precompiled it. */
static void mark_precompiled(BtUnit *unit, const BtWork *work)
{
    Space *space = unit->space;

    for (guint file = 0; file < work->evidence->files->len; file++) {
        const BtInputFile *it = bt_input_file(work->evidence, file);
        const char *rest = it ? bt_text_after(bt_path_name(it->path), "cmake_pch.") : NULL;
        space->is_precompiled[file] = rest && !strchr(rest, '.');
    }
    for (guint i = 0; i < work->count; i++) {
        if (precompiles(&work->items[i]) && bt_unit_list_files(unit, &work->items[i]))
            space->is_precompiled[space->source] = true;
    }
}

/* A line under a condition that is false would be a path that does not exist. One compile that
 * lacks the header shows that there is a condition. */
static void mark_untaken(BtUnit *unit, const BtWorkItem *item)
{
    Space *space = unit->space;
    const BtIncludeLines *lines = space->lines;

    if (!bt_unit_list_files(unit, item))
        return;
    BT_EACH (const guint, file, space->files) {
        for (guint first = lines->first[*file], end = first; first < lines->first[*file + 1];
             first = end) {
            bool taken = false;

            for (; end < lines->count && lines->lines[end].include == lines->lines[first].include;
                 end++)
                taken |= space->node_of[lines->lines[end].header] != 0;
            for (guint i = first; !taken && i < end; i++)
                space->untaken[i] |= space->compiler;
        }
    }
}

BtUnit *bt_unit_new(const BtIncludeLines *lines, const BtWork *work)
{
    BtUnit *unit = g_new(BtUnit, 1);
    guint room = lines->evidence->files->len + 1;

    *unit = (BtUnit){.nodes = g_new(BtUnitNode, room),
                     .edges = g_new(BtUnitEdge, lines->count),
                     .space = g_new(Space, 1)};
    *unit->space = (Space){.lines = lines,
                           .files = g_array_new(false, false, sizeof(guint)),
                           .node_of = g_new0(guint, room),
                           .is_precompiled = g_new0(bool, room),
                           .is_included = g_new0(bool, room),
                           .untaken = g_new0(guint8, lines->count),
                           .stack = g_new(Frame, room),
                           .finished = g_new(guint, room),
                           .first_in = g_new(guint, room),
                           .next_in = g_new(guint, lines->count)};
    mark_precompiled(unit, work);
    for (guint i = 0; i < work->count; i += 1 + work->count / MAX_SAMPLES)
        mark_untaken(unit, &work->items[i]);
    return unit;
}

void bt_unit_free(BtUnit *unit)
{
    Space *space = unit->space;

    g_array_unref(space->files);
    g_free(space->node_of);
    g_free(space->is_precompiled);
    g_free(space->is_included);
    g_free(space->untaken);
    g_free(space->stack);
    g_free(space->finished);
    g_free(space->first_in);
    g_free(space->next_in);
    g_free(space);
    g_free(unit->nodes);
    g_free(unit->edges);
    g_free(unit);
}

static Frame add_node(BtUnit *unit, guint file, guint parent, guint line)
{
    Space *space = unit->space;

    unit->nodes[unit->count] = (BtUnitNode){file, parent, line};
    space->first_in[unit->count] = 0;
    space->node_of[file] = unit->count;
    return (Frame){unit->count++, space->lines->first[file]};
}

/* Marks the inputs that an unread one includes with no known condition. */
static void mark_included(Space *space)
{
    const BtIncludeLines *lines = space->lines;

    BT_EACH (const guint, file, space->files)
        space->is_included[*file] = false;
    BT_EACH (const guint, file, space->files) {
        guint end = space->node_of[*file] == UNREAD ? lines->first[*file + 1] : 0;

        for (guint i = lines->first[*file]; i < end; i++)
            space->is_included[lines->lines[i].header] |= !(space->untaken[i] & space->compiler);
    }
}

/* A line with a condition was taken only if nothing else can have brought in its header. */
static bool is_taken(const Space *space, guint line)
{
    guint header = space->lines->lines[line].header;

    return space->node_of[header] &&
           !(space->untaken[line] & space->compiler && space->is_included[header]);
}

/* Depth first and line by line, as the preprocessor goes. */
static void read_from(BtUnit *unit, guint root)
{
    Space *space = unit->space;
    const BtIncludeLine *lines = space->lines->lines;
    guint depth = 0;

    if (space->node_of[root] != UNREAD)
        return;
    space->stack[depth++] = add_node(unit, root, 0, BT_NO_LINE);
    while (depth > 0) {
        Frame *top = &space->stack[depth - 1];
        guint end = space->lines->first[unit->nodes[top->node].file + 1], line = top->next_line;

        while (line < end && !is_taken(space, line))
            line++;
        if (line == end) {
            unit->nodes[top->node].end = unit->count;
            space->finished[space->finished_count++] = top->node;
            depth--;
            continue;
        }
        top->next_line = line + 1;
        while (top->next_line < end && lines[top->next_line].include == lines[line].include)
            top->next_line++;
        if (space->node_of[lines[line].header] == UNREAD)
            space->stack[depth++] = add_node(unit, lines[line].header, top->node, line);

        guint to = space->node_of[lines[line].header];
        space->next_in[unit->edge_count] = space->first_in[to];
        unit->edges[unit->edge_count++] = (BtUnitEdge){top->node, to, line};
        space->first_in[to] = unit->edge_count;
    }
}

/* What came in by -include or through a macro. Those that no other of them includes go first. */
static void read_the_rest(BtUnit *unit)
{
    Space *space = unit->space;

    mark_included(space);
    BT_EACH (const guint, file, space->files) {
        if (!space->is_included[*file])
            read_from(unit, *file);
    }
    BT_EACH (const guint, file, space->files)
        read_from(unit, *file);
}

bool bt_unit_load(BtUnit *unit, const BtWorkItem *item)
{
    Space *space = unit->space;

    if (!bt_unit_list_files(unit, item))
        return false;
    unit->nodes[0] = (BtUnitNode){.line = BT_NO_LINE, .end = space->files->len + 1};
    unit->count = 1;
    unit->edge_count = space->finished_count = 0;
    mark_included(space);
    read_from(unit, space->precompiled);
    unit->precompiled = unit->count;
    read_from(unit, space->source);
    if (unit->count < unit->nodes[0].end)
        read_the_rest(unit);
    unit->source = space->node_of[space->source];
    return true;
}

bool bt_unit_is_precompiled(const BtUnit *unit, guint file)
{
    return unit->space->is_precompiled[file];
}

guint bt_unit_source_file(const BtUnit *unit)
{
    return unit->space->source;
}

bool bt_unit_uses_precompiled(const BtUnit *unit)
{
    return unit->space->precompiled != 0;
}

guint bt_unit_find(const BtUnit *unit, guint file)
{
    return unit->space->node_of[file];
}

/* A dominator was read before the nodes that it dominates. */
static guint common_dominator(const BtUnitNode *nodes, guint a, guint b)
{
    while (a != b) {
        if (a > b)
            a = nodes[a].dominator;
        else
            b = nodes[b].dominator;
    }
    return a;
}

static bool dominates(const BtUnitNode *nodes, guint node, guint other)
{
    while (other > node)
        other = nodes[other].dominator;
    return other == node;
}

/* Cooper, Harvey and Kennedy's iteration, starting from the tree of first reads. */
void bt_unit_find_dominators(BtUnit *unit)
{
    const Space *space = unit->space;
    BtUnitNode *nodes = unit->nodes;

    for (guint i = 0; i < unit->count; i++)
        nodes[i].dominator = nodes[i].parent;
    for (bool again = true; again;) {
        bool changed = false, has_cycle = false;

        for (guint i = space->finished_count; i-- > 0;) {
            guint node = space->finished[i], found = nodes[node].dominator;

            for (guint in = space->first_in[node]; in; in = space->next_in[in - 1]) {
                guint from = unit->edges[in - 1].from;
                has_cycle |= from > node && from < nodes[node].end;
                found = found ? common_dominator(nodes, found, from) : 0;
            }
            changed |= found != nodes[node].dominator;
            nodes[node].dominator = found;
        }
        again = changed && has_cycle;
    }
    for (guint node = 1; node < unit->count; node++) {
        bool alone = nodes[node].parent && nodes[node].dominator == nodes[node].parent;

        for (guint in = space->first_in[node]; alone && in; in = space->next_in[in - 1]) {
            const BtUnitEdge *edge = &unit->edges[in - 1];
            alone = edge->line == nodes[node].line || dominates(nodes, node, edge->from);
        }
        nodes[node].has_one_line = alone;
    }
}
