-- Evidence, page faults, and the files that commits touched.

CREATE TABLE commit_files (
    project_id BIGINT NOT NULL,
    sha TEXT NOT NULL,
    files BYTEA NOT NULL,
    PRIMARY KEY (project_id, sha)
);

ALTER TABLE commands ADD COLUMN page_faults BIGINT;
ALTER TABLE targets ADD COLUMN page_faults BIGINT;

-- What repeats in evidence is kept once for each job: see store/evidence_items.h.
CREATE TABLE evidence_items (
    job_id BIGINT NOT NULL,
    kind SMALLINT NOT NULL, -- 0 path, 1 version of a file, 2 set of paths, 3 compiler
    id INTEGER NOT NULL,
    digest BYTEA NOT NULL, -- of the kind and the data
    data BYTEA NOT NULL,
    PRIMARY KEY (job_id, kind, id)
);
CREATE UNIQUE INDEX evidence_items_by_digest ON evidence_items (digest, job_id);

-- Which of those items each file and command of a build has: see store/evidence_row.h.
CREATE TABLE evidence (
    build_id BIGINT NOT NULL PRIMARY KEY,
    data BYTEA NOT NULL
);

-- What stays of a build's evidence when it is pruned.
CREATE TABLE evidence_summaries (
    build_id BIGINT NOT NULL PRIMARY KEY,
    cache_hits BIGINT, -- both are NULL if no command went through a cache
    cache_misses BIGINT,
    compiler TEXT, -- that of the most commands
    cpu_model TEXT,
    cores BIGINT,
    job_slots BIGINT,
    memory BIGINT
) {CLUSTERED};
