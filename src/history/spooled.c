#include "history/spooled.h"

#include "base/spool.h"

#include <string.h>

struct BtRecordSpool {
    GStringChunk *texts;
    GPtrArray *decisions;
    BtSpool *spool; /* each record's line, then its BtSection, which point into `texts` */
    GError *failure;
};

BtRecordSpool *bt_record_spool_new(void)
{
    BtRecordSpool *record_spool = g_new(BtRecordSpool, 1);

    *record_spool = (BtRecordSpool){g_string_chunk_new(1 << 16),
                                    g_ptr_array_new_with_free_func(g_free), bt_spool_new()};
    return record_spool;
}

void bt_record_spool_free(BtRecordSpool *record_spool)
{
    g_string_chunk_free(record_spool->texts);
    g_ptr_array_unref(record_spool->decisions);
    bt_spool_free(record_spool->spool);
    g_clear_error(&record_spool->failure);
    g_free(record_spool);
}

bool bt_record_spool_check(const BtRecordSpool *record_spool, GError **error)
{
    return bt_check(record_spool->failure, error);
}

static void share(BtRecordSpool *record_spool, const char **text)
{
    *text = *text ? g_string_chunk_insert_const(record_spool->texts, *text) : NULL;
}

static void move_texts(BtRecordSpool *record_spool, BtTimings *it)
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
        share(record_spool, repeated[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        *own[i] = *own[i] ? g_string_chunk_insert(record_spool->texts, *own[i]) : NULL;
    for (size_t i = 0; i < it->section_count; i++) {
        share(record_spool, &it->sections[i].key);
        share(record_spool, &it->sections[i].title);
    }
}

BtSpooled *bt_record_spool_add(BtRecordSpool *record_spool, BtTimings *timings)
{
    BtSpooled *spooled = g_new(BtSpooled, 1);
    size_t size = strlen(timings->text);

    move_texts(record_spool, timings);
    *spooled = (BtSpooled){*timings, bt_digest(timings->text, size),
                           bt_spool_size(record_spool->spool), size};
    if (!record_spool->failure &&
        bt_spool_write(record_spool->spool, timings->text, size, &record_spool->failure) &&
        timings->section_count > 0)
        bt_spool_write(record_spool->spool, timings->sections,
                       timings->section_count * sizeof(BtSection), &record_spool->failure);
    spooled->timings.sections = NULL;
    spooled->timings.text = NULL;
    spooled->timings.strings = NULL;
    if (timings->decision)
        g_ptr_array_add(record_spool->decisions, g_steal_pointer(&timings->decision));
    bt_timings_free(timings);
    return spooled;
}

static bool read_back(BtRecordSpool *record_spool, int64_t offset, void *into, size_t size)
{
    return !record_spool->failure &&
           bt_spool_read(record_spool->spool, offset, into, size, &record_spool->failure) >= 0;
}

void bt_spooled_append_line(BtRecordSpool *record_spool, const BtSpooled *spooled, GString *out)
{
    size_t start = out->len;

    g_string_set_size(out, start + spooled->line_size);
    if (!read_back(record_spool, spooled->offset, out->str + start, spooled->line_size))
        g_string_append(g_string_truncate(out, start), "{}");
}

bool bt_spooled_give(BtRecordSpool *record_spool, const BtSpooled *spooled, const char *project,
                     BtSink *sink, GError **error)
{
    BtTimings timings = spooled->timings;
    g_autofree BtSection *sections = timings.sections = g_new(BtSection, timings.section_count);

    read_back(record_spool, spooled->offset + (int64_t)spooled->line_size, sections,
              timings.section_count * sizeof *sections);
    return bt_record_spool_check(record_spool, error) &&
           bt_timings_give(&timings, project, sink, error);
}
