-- A browser that has signed in. It reads what its token may read.
CREATE TABLE sessions (
    id {SERIAL},
    sha256 TEXT NOT NULL UNIQUE, -- of the cookie's value, in hexadecimal
    token_id BIGINT NOT NULL
);

CREATE INDEX sessions_by_token ON sessions (token_id, id);

-- A record looks for its commit's other builds.
CREATE INDEX builds_by_commit ON builds (job_id, sha) WHERE sha IS NOT NULL;
-- Builds are listed newest first, and a limit ends the search.
CREATE INDEX builds_by_job_start ON builds (job_id, start_ms);
CREATE INDEX builds_by_start ON builds (start_ms);

-- Findings whose builds' detail is gone, kept as rows of `changes`.
CREATE TABLE kept_findings (
    job_id BIGINT NOT NULL PRIMARY KEY,
    settled_ms BIGINT NOT NULL, -- they stand for what the detail showed up to this time
    data TEXT NOT NULL -- a JSON array: see views/changes/kept.h
);
