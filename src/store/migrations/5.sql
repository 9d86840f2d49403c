-- What people have decided: the latest of each kind, site, name and commit. See model/decision.h.
CREATE TABLE decisions (
    project_id BIGINT NOT NULL,
    subject TEXT NOT NULL, -- a digest of the next four
    kind SMALLINT NOT NULL, -- 0 accept, 1 rename, 2 merge, 3 retire
    site TEXT, -- NULL for any
    name TEXT, -- likewise
    sha TEXT,
    new_site TEXT,
    new_name TEXT,
    note TEXT,
    undo SMALLINT NOT NULL,
    time_ms BIGINT NOT NULL,
    PRIMARY KEY (project_id, subject)
);

-- The names that a build came with, where its job has been renamed or merged; else NULL.
ALTER TABLE builds ADD COLUMN given_site TEXT;
ALTER TABLE builds ADD COLUMN given_name TEXT;
CREATE INDEX builds_by_given_name ON builds (given_name, given_site, job_id)
    WHERE given_name IS NOT NULL;
ALTER TABLE jobs ADD COLUMN retired SMALLINT NOT NULL DEFAULT 0; -- as the decisions say
