#include "history/packed.h"

#include "base/spool.h"

#include <string.h>

struct BtPacker {
    GStringChunk *texts;
    BtSpool *spool; /* each record's line, then its BtSection, which point into `texts` */
    GError *failure;
};

BtPacker *bt_packer_new(void)
{
    BtPacker *packer = g_new(BtPacker, 1);

    *packer = (BtPacker){g_string_chunk_new(1 << 16), bt_spool_new()};
    return packer;
}

void bt_packer_free(BtPacker *packer)
{
    g_string_chunk_free(packer->texts);
    bt_spool_free(packer->spool);
    g_clear_error(&packer->failure);
    g_free(packer);
}

bool bt_packer_check(const BtPacker *packer, GError **error)
{
    return bt_check(packer->failure, error);
}

static void share(BtPacker *packer, const char **text)
{
    *text = *text ? g_string_chunk_insert_const(packer->texts, *text) : NULL;
}

static void move_texts(BtPacker *packer, BtTimings *it)
{
    BtPart *part = &it->part;
    const char **repeated[] = {&part->site,
                               &part->name,
                               &part->spec,
                               &part->pipeline_id,
                               &part->runner,
                               &part->branch,
                               &part->default_branch,
                               &part->repository_url,
                               &part->revision.sha,
                               &part->revision.parents,
                               &part->revision.subject,
                               &it->collected,
                               &it->backfilled,
                               &it->leg_of};
    const char **own[] = {&part->stamp, &part->url, &part->details, &it->job_id, &it->recorder};

    for (size_t i = 0; i < G_N_ELEMENTS(repeated); i++)
        share(packer, repeated[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        *own[i] = *own[i] ? g_string_chunk_insert(packer->texts, *own[i]) : NULL;
    for (size_t i = 0; i < it->section_count; i++) {
        share(packer, &it->sections[i].key);
        share(packer, &it->sections[i].title);
    }
}

BtPacked *bt_pack(BtPacker *packer, BtTimings *timings)
{
    BtPacked *packed = g_new(BtPacked, 1);
    size_t size = strlen(timings->text);

    move_texts(packer, timings);
    *packed =
        (BtPacked){*timings, bt_digest(timings->text, size), bt_spool_size(packer->spool), size};
    if (!packer->failure && bt_spool_write(packer->spool, timings->text, size, &packer->failure) &&
        timings->section_count > 0)
        bt_spool_write(packer->spool, timings->sections, timings->section_count * sizeof(BtSection),
                       &packer->failure);
    packed->timings.sections = NULL;
    packed->timings.text = NULL;
    packed->timings.strings = NULL;
    bt_timings_free(timings);
    return packed;
}

static bool read_back(BtPacker *packer, int64_t offset, void *into, size_t size)
{
    return !packer->failure &&
           bt_spool_read(packer->spool, offset, into, size, &packer->failure) >= 0;
}

void bt_packed_append_line(BtPacker *packer, const BtPacked *packed, GString *out)
{
    size_t start = out->len;

    g_string_set_size(out, start + packed->line_size);
    if (!read_back(packer, packed->offset, out->str + start, packed->line_size))
        g_string_append(g_string_truncate(out, start), "{}");
}

bool bt_packed_give(BtPacker *packer, const BtPacked *packed, const char *project, BtSink *sink,
                    GError **error)
{
    BtTimings timings = packed->timings;
    g_autofree BtSection *sections = timings.sections = g_new(BtSection, timings.section_count);

    read_back(packer, packed->offset + (int64_t)packed->line_size, sections,
              timings.section_count * sizeof *sections);
    return bt_packer_check(packer, error) && bt_timings_give(&timings, project, sink, error);
}
