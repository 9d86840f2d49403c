-- What people have decided: the latest of each kind, site, name and commits. See model/decision.h.
CREATE TABLE decisions (
    project_id BIGINT NOT NULL,
    subject TEXT NOT NULL, -- a digest of the next five
    kind SMALLINT NOT NULL, -- 0 accept, 1 rename, 2 merge, 3 retire
    site TEXT, -- NULL for any
    name TEXT, -- likewise
    sha TEXT,
    descendant_sha TEXT,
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

CREATE TABLE webhooks (
    project_id BIGINT NOT NULL PRIMARY KEY,
    url TEXT NOT NULL, -- a secret
    for_slack SMALLINT NOT NULL,
    -- The one server that may work on it, and until when.
    lease_holder TEXT,
    lease_ms BIGINT NOT NULL
);

-- The `writes` that a job had when it was last searched for its project's webhook.
CREATE TABLE webhook_jobs (
    job_id BIGINT NOT NULL PRIMARY KEY,
    writes BIGINT NOT NULL
) {CLUSTERED};

-- See model/webhook.h.
CREATE TABLE webhook_messages (
    project_id BIGINT NOT NULL,
    digest TEXT NOT NULL, -- the message's id
    state SMALLINT NOT NULL, -- 0 silent, 1 pending, 2 sent, 3 expired
    created_ms BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    tried_ms BIGINT,
    due_ms BIGINT, -- NULL for at once
    error TEXT,
    findings TEXT NOT NULL,
    PRIMARY KEY (project_id, digest)
);
CREATE INDEX webhook_messages_pending ON webhook_messages (project_id) WHERE state = 1;

-- The repositories that builds have named, from which `reported_url` is chosen.
CREATE TABLE repositories (
    project_id BIGINT NOT NULL,
    url TEXT NOT NULL,
    on_default SMALLINT NOT NULL, -- named by builds of the default branch
    sha TEXT, -- a commit at which it was named; NULL once there are several
    last_ms BIGINT NOT NULL,
    PRIMARY KEY (project_id, url, on_default)
);
INSERT INTO repositories (project_id, url, on_default, last_ms)
    SELECT id, reported_url, 1, reported_ms FROM projects WHERE length(reported_url) <= 1000;
