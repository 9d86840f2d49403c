/* What the fuzz targets share. A target aborts when a property does not hold. */
#pragma once

#include "formats/format.h"
#include "formats/import.h"
#include "formats/json.h"
#include "store/store.h"

typedef struct FuzzTarget FuzzTarget;
struct FuzzTarget {
    const char *name; /* a row with none ends the table */
    /* A NUL follows `bytes`, so a target that takes text may ignore `size`. */
    void (*run)(const FuzzTarget *target, const char *bytes, size_t size);
    /* Is shown each sample file, and may make seeds of it with fuzz_add_seed. May be NULL. */
    void (*seed)(const FuzzTarget *target, const char *bytes, size_t size);
    const BtFormat *format; /* of a reader */
};

extern const FuzzTarget fuzz_container_targets[], fuzz_evidence_targets[], fuzz_query_targets[],
    fuzz_text_targets[];
/* A reader that is `alone` has no store behind it, and so gets through far more inputs. */
FuzzTarget fuzz_reader_target(const BtFormat *format, bool alone);

void fuzz_add_seed(const void *bytes, size_t size);

/* Bad input must be refused with a message, and never as a fault that a retry could mend. */
void fuzz_check_outcome(bool ok, const GError *error);
/* `text` must be JSON. */
json_t *fuzz_parse_json(const GString *text);

/* Each asks the store, and checks the answer. `query` is a URL's, without its escapes. */
json_t *fuzz_ask_graphql(BtStore *store, const char *query, size_t size, json_t *variables);
void fuzz_ask_rest(BtStore *store, const char *endpoint, const char *query);
/* NULL if the view refuses. */
GString *fuzz_ask_view(BtStore *store, const char *view, const char *query);
