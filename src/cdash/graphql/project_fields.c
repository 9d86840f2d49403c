/* The fields of the query root, of projects and of sites. */
#include "base/text.h"
#include "cdash/graphql/steps.h"
#include "store/projects.h"

static GPtrArray *load_projects(const BtCdashCall *call)
{
    return bt_store_find_projects(call->context->store, NULL, bt_cdash_error(call->context));
}

static BtCdashRows projects(const BtCdashCall *call)
{
    return bt_cdash_cached(call, "projects", "", load_projects);
}

/* The row with that id, or with `name` in the member at `offset`. */
static BtCdashRows find_row(BtCdashRows all, int64_t id, size_t offset, const char *name)
{
    for (size_t i = 0; i < all.count; i++) {
        if (bt_cdash_row_id(all.at[i]) == id ||
            bt_equal(G_STRUCT_MEMBER(const char *, all.at[i], offset), name))
            return (BtCdashRows){all.at + i, 1};
    }
    return (BtCdashRows){0};
}

static BtCdashRows find_project(const BtCdashCall *call, int64_t id, const char *name)
{
    return find_row(projects(call), id, offsetof(BtProject, name), name);
}

static BtCdashRows query_project(const BtCdashCall *call)
{
    const char *name = bt_json_text(call->arguments, "name");

    if (json_is_string(json_object_get(call->arguments, "id")) == (name != NULL)) {
        bt_fail(bt_cdash_error(call->context), BT_ERROR_USAGE, "give exactly one of id and name");
        return (BtCdashRows){0};
    }
    return find_project(call, bt_cdash_id_argument(call), name);
}

static BtCdashRows build_project(const BtCdashCall *call)
{
    return find_project(call, 0, ((const BtCdashBuild *)call->row)->stored->project);
}

static BtCdashRows query_build(const BtCdashCall *call)
{
    return bt_cdash_one(call->context,
                        bt_cdash_build_or_null(call->context, bt_cdash_id_argument(call)));
}

static BtCdashRows query_test(const BtCdashCall *call)
{
    return bt_cdash_one(call->context,
                        bt_cdash_keep_test(call->context, bt_cdash_id_argument(call)));
}

static BtCdashRows query_command(const BtCdashCall *call)
{
    return bt_cdash_one(call->context,
                        bt_cdash_find_command(call->context, bt_cdash_id_argument(call)));
}

static const char *project_name(const BtCdashCall *call)
{
    return ((const BtProject *)call->row)->name;
}

static BtValue visibility(const BtCdashCall *call)
{
    return bt_cdash_upper(call->context, ((const BtProject *)call->row)->visibility);
}

static GPtrArray *load_parents(const BtCdashCall *call)
{
    return bt_cdash_find_builds(call->context->builds,
                                &(BtBuildFilter){.project = project_name(call)},
                                bt_cdash_error(call->context));
}

static BtCdashRows parents(const BtCdashCall *call)
{
    return bt_cdash_cached(call, "parents", project_name(call), load_parents);
}

static GPtrArray *load_all_builds(const BtCdashCall *call)
{
    BtCdashRows top = parents(call);
    GPtrArray *all = g_ptr_array_new();

    for (size_t i = 0; i < top.count; i++) {
        const BtCdashBuild *parent = top.at[i];
        g_ptr_array_add(all, top.at[i]);
        for (guint j = 0; j < parent->children->len; j++)
            g_ptr_array_add(all, parent->children->pdata[j]);
    }
    return all;
}

BtCdashRows bt_cdash_all_builds(const BtCdashCall *call)
{
    return bt_cdash_cached(call, "builds", project_name(call), load_all_builds);
}

static BtCdashRows project_builds(const BtCdashCall *call)
{
    bool only_parents = json_is_true(json_object_get(call->arguments, "onlyParents"));

    return only_parents ? parents(call) : bt_cdash_all_builds(call);
}

static BtCdashRows most_recent_build(const BtCdashCall *call)
{
    BtCdashRows all = parents(call);
    const BtCdashBuild *last = NULL;

    for (size_t i = 0; i < all.count; i++) {
        const BtCdashBuild *it = all.at[i];
        if (!last || it->stored->received_ms >= last->stored->received_ms)
            last = it;
    }
    return bt_cdash_one(call->context, last);
}

static GPtrArray *load_sites(const BtCdashCall *call)
{
    BtCdashArena *kept = call->context->kept;
    g_autoptr(GHashTable) ids =
        bt_cdash_site_ids(call->context->store, bt_cdash_error(call->context));
    GHashTableIter each;
    void *name, *id;

    if (!ids)
        return NULL;
    GPtrArray *all = g_ptr_array_new();
    for (g_hash_table_iter_init(&each, ids); g_hash_table_iter_next(&each, &name, &id);) {
        BtCdashName *site = bt_cdash_allocate(kept, sizeof *site);
        *site = (BtCdashName){*(int64_t *)id, bt_cdash_copy(kept, name)};
        g_ptr_array_add(all, site);
    }
    g_ptr_array_sort(all, bt_cdash_by_row_id);
    return all;
}

static BtCdashRows sites(const BtCdashCall *call)
{
    return bt_cdash_cached(call, "sites", "", load_sites);
}

static BtCdashRows find_site(const BtCdashCall *call, int64_t id, const char *name)
{
    return find_row(sites(call), id, offsetof(BtCdashName, text), name);
}

static BtCdashRows query_site(const BtCdashCall *call)
{
    return find_site(call, bt_cdash_id_argument(call), NULL);
}

static BtCdashRows build_site(const BtCdashCall *call)
{
    return find_site(call, 0, ((const BtCdashBuild *)call->row)->stored->site);
}

static GPtrArray *load_project_sites(const BtCdashCall *call)
{
    g_autoptr(GHashTable) used = g_hash_table_new(g_str_hash, g_str_equal);
    BtCdashRows builds = parents(call), all = sites(call);
    GPtrArray *found = g_ptr_array_new();

    for (size_t i = 0; i < builds.count; i++)
        g_hash_table_add(used, ((const BtCdashBuild *)builds.at[i])->stored->site);
    for (size_t i = 0; i < all.count; i++) {
        if (g_hash_table_contains(used, ((const BtCdashName *)all.at[i])->text))
            g_ptr_array_add(found, all.at[i]);
    }
    return found;
}

static BtCdashRows project_sites(const BtCdashCall *call)
{
    return bt_cdash_cached(call, "sites of", project_name(call), load_project_sites);
}

static BtValue host_number(const BtCdashCall *call)
{
    BtValue text = bt_cdash_read_machine(call);
    double number = NAN;

    if (text.type == BT_TEXT)
        bt_parse_double(text.text, &number);
    return fabs(number) < 1e15 ? bt_int((int64_t)number) : bt_null();
}

static bool same_machine(BtCdashContext *context, const BtCdashBuild *a, const BtCdashBuild *b)
{
    const json_t *one = bt_cdash_document(context, a->stored->host);
    const json_t *other = bt_cdash_document(context, b->stored->host);

    for (const BtCdashReader *it = bt_cdash_project_readers; it->path; it++) {
        if (it->key && !bt_equal(bt_json_text(one, it->key), bt_json_text(other, it->key)))
            return false;
    }
    return true;
}

/* The row of a SiteInformation is the first build with this description of the machine. */
static GPtrArray *load_information(const BtCdashCall *call)
{
    BtCdashContext *context = call->context;
    BtBuildFilter filter = {.site = ((const BtCdashName *)call->row)->text};
    g_autoptr(GPtrArray) builds =
        bt_cdash_find_builds(context->builds, &filter, bt_cdash_error(context));
    GPtrArray *changes = g_ptr_array_new();

    for (guint i = builds ? builds->len : 0; i-- > 0;) {
        BtCdashBuild *build = builds->pdata[i];
        if (!build->stored->host)
            continue;
        if (changes->len && same_machine(context, build, changes->pdata[changes->len - 1]))
            changes->pdata[changes->len - 1] = build;
        else
            g_ptr_array_add(changes, build);
    }
    return changes;
}

static BtCdashRows information(const BtCdashCall *call)
{
    return bt_cdash_cached(call, "information", ((const BtCdashName *)call->row)->text,
                           load_information);
}

const BtCdashReader bt_cdash_project_readers[] = {
    {"Query.project", .rows = query_project},
    {"Query.projects", .rows = projects},
    {"Query.build", .rows = query_build},
    {"Query.test", .rows = query_test},
    {"Query.buildCommand", .rows = query_command},
    {"Query.site", .rows = query_site},
    {"Project.name", bt_cdash_read_text, offsetof(BtProject, name)},
    {"Project.visibility", visibility},
    {"Project.nightlyTime", bt_cdash_read_text, offsetof(BtProject, nightly_start)},
    {"Project.vcsUrl", bt_cdash_read_text, offsetof(BtProject, repository_url)},
    {"Project.builds", .rows = project_builds},
    {"Project.buildCount", .rows = project_builds},
    {"Project.mostRecentBuild", .rows = most_recent_build},
    {"Project.tests", .rows = bt_cdash_all_builds}, /* see bt_cdash_spans_builds */
    {"Project.sites", .rows = project_sites},
    {"Build.project", .rows = build_project},
    {"Build.site", .rows = build_site},
    {"Site.name", bt_cdash_read_text, offsetof(BtCdashName, text)},
    {"Site.information", .rows = information},
    {"Site.mostRecentInformation", .rows = information},
    {"SiteInformation.timestamp", bt_cdash_read_int, offsetof(BtCdashBuild, start_ms)},
    {"SiteInformation.description", bt_cdash_read_machine, .key = "Description"},
    {"SiteInformation.processorIs64Bits", host_number, .key = "Is64Bits"},
    {"SiteInformation.processorVendor", bt_cdash_read_machine, .key = "VendorString"},
    {"SiteInformation.processorVendorId", bt_cdash_read_machine, .key = "VendorID"},
    {"SiteInformation.processorModelName", bt_cdash_read_machine, .key = "ModelName"},
    {"SiteInformation.processorFamilyId", host_number, .key = "FamilyID"},
    {"SiteInformation.processorModelId", host_number, .key = "ModelID"},
    {"SiteInformation.processorCacheSize", host_number, .key = "ProcessorCacheSize"},
    {"SiteInformation.numberLogicalCpus", host_number, .key = "NumberOfLogicalCPU"},
    {"SiteInformation.numberPhysicalCpus", host_number, .key = "NumberOfPhysicalCPU"},
    {"SiteInformation.logicalProcessorsPerPhysical", host_number,
     .key = "LogicalProcessorsPerPhysical"},
    {"SiteInformation.processorClockFrequency", host_number, .key = "ProcessorClockFrequency"},
    {"SiteInformation.totalVirtualMemory", host_number, .key = "TotalVirtualMemory"},
    {"SiteInformation.totalPhysicalMemory", host_number, .key = "TotalPhysicalMemory"},
    {NULL},
};
