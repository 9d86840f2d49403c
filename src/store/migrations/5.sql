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
