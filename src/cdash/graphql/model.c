/* Reads the marks in schema.graphql, and generates the types that they stand for. */
#include "cdash/graphql/model.h"

#include "base/embedded.h"
#include "base/text.h"

#include <stdio.h>

BT_DECLARE_EMBEDDED(bt_embedded_cdash_schema);

#define FIELD_LINE "^  (\\w+)(?:\\((.*?)\\))?: (\\[?(\\w+)[]!]*)(.*)$"
enum { NAME = 1, ARGUMENTS, TYPE, NAMED_TYPE, MARKS };

typedef struct {
    GString *generated;
    GHashTable *defined; /* names of generated types */
} Writer;

static BtCdashType *type_named(BtCdashModel *model, const char *name)
{
    for (guint i = 0; i < model->types->len; i++) {
        BtCdashType *type = model->types->pdata[i];
        if (bt_equal(type->name, name))
            return type;
    }
    return NULL;
}

const BtCdashField *bt_cdash_field(const BtCdashType *type, const char *name)
{
    for (guint i = 0; name && i < type->fields->len; i++) {
        const BtCdashField *field = type->fields->pdata[i];
        if (bt_equal(field->name, name) || bt_equal(field->column, name))
            return field;
    }
    return NULL;
}

/* NULL if the mark is absent, else what is in its brackets. */
static const char *mark(const char *marks, const char *name)
{
    g_autofree char *pattern = g_strdup_printf("@%s\\b(?:\\((\\w+)\\))?", name);
    g_auto(GStrv) pieces = g_regex_split_simple(pattern, marks, 0, 0);
    guint count = g_strv_length(pieces);

    return count < 2 ? NULL : g_intern_string(count > 2 ? pieces[1] : "");
}

static const char *column_name(const char *name)
{
    g_autoptr(GString) column = g_string_new(NULL);

    for (; *name; name++) {
        if (g_ascii_isupper(*name))
            g_string_append_c(column, '_');
        g_string_append_c(column, g_ascii_toupper(*name));
    }
    return g_intern_string(column->str);
}

static BtCdashShape scalar_shape(const char *name)
{
    static const struct {
        const char *name;
        BtCdashShape shape;
    } shapes[] = {
        {"ID", BT_CDASH_AS_ID},
        {"Int", BT_CDASH_AS_INT},
        {"NonNegativeIntegerMilliseconds", BT_CDASH_AS_INT},
        {"Float", BT_CDASH_AS_REAL},
        {"NonNegativeSeconds", BT_CDASH_AS_REAL},
        {"Boolean", BT_CDASH_AS_BOOLEAN},
        {"DateTimeTz", BT_CDASH_AS_SECOND},
        {"DateTimeUtc", BT_CDASH_AS_INSTANT},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        if (bt_equal(shapes[i].name, name))
            return shapes[i].shape;
    }
    return BT_CDASH_AS_TEXT;
}

static BtCdashReader find_reader(const BtCdashField *field)
{
    const BtCdashReader *tables[] = {bt_cdash_project_readers, bt_cdash_build_readers,
                                     bt_cdash_step_readers};
    g_autofree char *path = g_strconcat(field->owner->name, ".", field->name, NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const BtCdashReader *reader = tables[i]; reader->path; reader++) {
            if (bt_equal(reader->path, path))
                return *reader;
        }
    }
    if (!field->fixed && !bt_equal(field->name, "id"))
        g_error("%s has no reader", path);
    return (BtCdashReader){.value = field->fixed ? NULL : bt_cdash_read_int};
}

/* The start of the names that are generated for a field, such as "BuildCommands". */
static char *stem_of(const BtCdashField *field)
{
    return g_strdup_printf("%s%c%s", field->owner->name, g_ascii_toupper(*field->name),
                           field->name + 1);
}

static void write_field(GString *sdl, const BtCdashField *field, char **words)
{
    g_autoptr(GString) arguments = g_string_new(words[ARGUMENTS]);
    g_autofree char *stem = stem_of(field);
    bool connection = field->shape == BT_CDASH_AS_CONNECTION;

    if (field->takes_filters)
        g_string_append_printf(arguments, " filters: %sFiltersMultiFilterInput", stem);
    if (field->takes_filters && connection)
        g_string_append_printf(arguments, " orderBy: [%sOrderByOrderByClause!]", stem);
    if (connection)
        g_string_append(arguments, " first: Int! = 100 after: String");
    g_string_append_printf(sdl, "  %s", field->name);
    if (arguments->len)
        g_string_append_printf(sdl, "(%s)", arguments->str);
    g_string_append_printf(sdl, ": %s%s\n", words[connection ? NAMED_TYPE : TYPE],
                           connection ? "Connection!" : "");
}

static void add_field(BtCdashModel *model, BtCdashType *owner, char **words)
{
    BtCdashField *field = g_new0(BtCdashField, 1);
    const char *marks = words[MARKS], *counted = mark(marks, "count");
    bool connection = mark(marks, "connection");

    field->owner = owner;
    field->name = g_intern_string(words[NAME]);
    field->type_name = g_intern_string(words[NAMED_TYPE]);
    field->related = type_named(model, counted ? counted : field->type_name);
    field->column = mark(marks, "filter") ? column_name(field->name) : NULL;
    field->fixed = mark(marks, "fixed");
    field->required = g_str_has_suffix(words[TYPE], "!");
    field->in_has = mark(marks, "has");
    field->takes_filters = connection || counted || mark(marks, "filtered");
    if (counted)
        field->shape = BT_CDASH_AS_COUNT;
    else if (connection || mark(marks, "paged"))
        field->shape = BT_CDASH_AS_CONNECTION;
    else if (field->related)
        field->shape = *words[TYPE] == '[' ? BT_CDASH_AS_LIST : BT_CDASH_AS_OBJECT;
    else
        field->shape = scalar_shape(field->type_name);
    field->reader = find_reader(field);
    g_ptr_array_add(owner->fields, field);
    write_field(model->sdl, field, words);
}

/* Opens the definition, unless there is one already. */
static bool define(Writer *writer, const char *keyword, const char *stem, const char *suffix)
{
    if (!g_hash_table_add(writer->defined, g_strconcat(stem, suffix, NULL)))
        return false;
    g_string_append_printf(writer->generated, "%s %s%s {\n", keyword, stem, suffix);
    return true;
}

static bool has_relations(const BtCdashType *type)
{
    for (guint i = 0; i < type->fields->len; i++) {
        if (((const BtCdashField *)type->fields->pdata[i])->in_has)
            return true;
    }
    return false;
}

static void define_operands(Writer *writer, const BtCdashType *type)
{
    GString *out = writer->generated;

    if (!define(writer, "input", type->name, "FilterInput"))
        return;
    for (guint i = 0; i < type->fields->len; i++) {
        const BtCdashField *field = type->fields->pdata[i];
        if (field->column)
            g_string_append_printf(out, "%s: %s\n", field->name, field->type_name);
    }
    if (has_relations(type))
        g_string_append_printf(out, "}\ninput %sRelationshipFilterInput {\n", type->name);
    for (guint i = 0; i < type->fields->len; i++) {
        const BtCdashField *field = type->fields->pdata[i];
        g_autofree char *stem = stem_of(field);
        if (field->in_has && field->shape == BT_CDASH_AS_OBJECT)
            g_string_append_printf(out, "%s: %sMultiFilterInput\n", field->name, field->type_name);
        else if (field->in_has)
            g_string_append_printf(out, "%s: %sFiltersMultiFilterInput\n", field->name, stem);
    }
    g_string_append(out, "}\n");
}

static void define_filter(Writer *writer, const char *stem, const char *suffix,
                          const BtCdashType *type, bool with_has)
{
    static const char *const comparisons[] = {"eq", "ne", "gt", "lt", "ge", "le", "contains"};
    GString *out = writer->generated;

    define_operands(writer, type);
    if (!define(writer, "input", stem, suffix))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(comparisons); i++)
        g_string_append_printf(out, "%s: %sFilterInput\n", comparisons[i], type->name);
    if (with_has && has_relations(type))
        g_string_append_printf(out, "has: %sRelationshipFilterInput\n", type->name);
    g_string_append_printf(out, "any: [%s%s]\nall: [%s%s]\n}\n", stem, suffix, stem, suffix);
}

static void define_order(GString *out, const char *stem, const BtCdashType *type)
{
    g_string_append_printf(out,
                           "input %sOrderByOrderByClause {\ncolumn: %sOrderByOrderByColumn!\n"
                           "order: SortOrder!\n}\nenum %sOrderByOrderByColumn {\n",
                           stem, stem, stem);
    for (guint i = 0; i < type->fields->len; i++) {
        const BtCdashField *field = type->fields->pdata[i];
        if (field->column)
            g_string_append_printf(out, "%s\n", field->column);
    }
    g_string_append(out, "}\n");
}

static void define_types_of(Writer *writer, const BtCdashField *field)
{
    g_autofree char *stem = stem_of(field);
    const char *name = field->type_name;
    bool connection = field->shape == BT_CDASH_AS_CONNECTION;

    if (field->takes_filters)
        define_filter(writer, stem, "FiltersMultiFilterInput", field->related, connection);
    else if (field->in_has)
        define_filter(writer, name, "MultiFilterInput", field->related, true);
    if (connection && field->takes_filters)
        define_order(writer->generated, stem, field->related);
    if (connection && define(writer, "type", name, "Connection"))
        g_string_append_printf(writer->generated,
                               "edges: [%sEdge!]!\npageInfo: PageInfo!\n}\n"
                               "type %sEdge {\nnode: %s!\ncursor: String!\n}\n",
                               name, name, name);
}

/* NULL unless the line opens a type that has rows behind it. */
static const char *opened_type(const char *line)
{
    char name[64];

    if (sscanf(line, "type %63s", name) != 1 || bt_equal(name, "PageInfo"))
        return NULL;
    return g_intern_string(name);
}

static void *make_model(void *unused G_GNUC_UNUSED)
{
    g_auto(GStrv) lines = g_strsplit(bt_embedded_cdash_schema, "\n", -1);
    g_autoptr(GRegex) field_line = g_regex_new(FIELD_LINE, 0, 0, NULL);
    g_autoptr(GHashTable) defined = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    BtCdashModel *model = g_new(BtCdashModel, 1);
    BtCdashType *type = NULL;

    *model = (BtCdashModel){g_ptr_array_new(), g_string_new(NULL)};
    for (char **line = lines; *line; line++) {
        if (opened_type(*line)) {
            BtCdashType *opened = g_new(BtCdashType, 1);
            *opened = (BtCdashType){opened_type(*line), g_ptr_array_new()};
            g_ptr_array_add(model->types, opened);
        }
    }
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_regex_split(field_line, *line, 0);
        if (**line != ' ')
            type = type_named(model, opened_type(*line));
        if (type && g_strv_length(words) > MARKS)
            add_field(model, type, words);
        else
            g_string_append_printf(model->sdl, "%s\n", *line);
    }
    for (guint i = 0; i < model->types->len; i++) {
        const GPtrArray *fields = ((BtCdashType *)model->types->pdata[i])->fields;
        for (guint j = 0; j < fields->len; j++)
            define_types_of(&(Writer){model->sdl, defined}, fields->pdata[j]);
    }
    return model;
}

const BtCdashModel *bt_cdash_model(void)
{
    static GOnce once = G_ONCE_INIT;

    return g_once(&once, make_model, NULL);
}
