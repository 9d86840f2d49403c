-- Times are milliseconds since 1970; a step's start counts from its build's origin_ms.
-- NULL is unknown, and flags are 0 or 1. A position is the place in document order, from 0.

CREATE TABLE projects (
    id {SERIAL},
    name TEXT NOT NULL UNIQUE,
    private SMALLINT NOT NULL DEFAULT 0,
    default_branch TEXT,
    repository_url TEXT,
    nightly_start TEXT, -- "HH:MM:SS", perhaps with a zone: when a testing day begins
    -- What the newest build said of those two. It counts where they are not set.
    reported_branch TEXT,
    reported_url TEXT,
    reported_ms BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE tokens (
    id {SERIAL},
    sha256 TEXT NOT NULL UNIQUE, -- of the secret, in hexadecimal
    role SMALLINT NOT NULL, -- 0 read, 1 write, 2 admin
    project_id BIGINT, -- NULL for admin
    label TEXT,
    created_ms BIGINT NOT NULL,
    expires_ms BIGINT,
    revoked_ms BIGINT
);

CREATE TABLE jobs (
    id {SERIAL},
    project_id BIGINT NOT NULL,
    site TEXT NOT NULL,
    name TEXT NOT NULL,
    -- Raised by every write to the job, which also makes its writers take turns.
    writes BIGINT NOT NULL DEFAULT 0,
    UNIQUE (project_id, site, name)
);

CREATE TABLE commits (
    project_id BIGINT NOT NULL,
    sha TEXT NOT NULL,
    parents TEXT,
    subject TEXT,
    time_ms BIGINT,
    first_seen_ms BIGINT,
    PRIMARY KEY (project_id, sha)
) {CLUSTERED};

CREATE TABLE builds (
    id {SERIAL},
    job_id BIGINT NOT NULL,
    stamp TEXT NOT NULL,
    group_name TEXT NOT NULL,
    sha TEXT,
    branch TEXT,
    was_default SMALLINT NOT NULL, -- its branch was the default one when it ran
    start_ms BIGINT NOT NULL,
    end_ms BIGINT, -- NULL until a part has a time; start_ms is a stand-in until then
    nominal_ms BIGINT,
    received_ms BIGINT NOT NULL,
    origin_ms BIGINT NOT NULL,
    seconds DOUBLE PRECISION,
    queue_seconds DOUBLE PRECISION,
    exit_code BIGINT,
    failed SMALLINT NOT NULL,
    finished SMALLINT NOT NULL,
    pruned SMALLINT NOT NULL, -- its detail is gone, and the counts below are what it had
    errors BIGINT NOT NULL,
    warnings BIGINT NOT NULL,
    sections BIGINT NOT NULL,
    targets BIGINT NOT NULL,
    commands BIGINT NOT NULL,
    tests BIGINT NOT NULL,
    tests_failed BIGINT NOT NULL,
    tests_not_run BIGINT NOT NULL,
    spec TEXT,
    pipeline_id TEXT,
    url TEXT,
    runner TEXT,
    host TEXT,
    source_dir TEXT,
    binary_dir TEXT
);
CREATE INDEX builds_by_stamp ON builds (job_id, stamp);
CREATE INDEX builds_by_branch ON builds (job_id, branch) WHERE branch IS NOT NULL;

CREATE TABLE parts (
    build_id BIGINT NOT NULL,
    position INTEGER NOT NULL,
    digest BYTEA NOT NULL,
    kind TEXT NOT NULL,
    subprojects TEXT,
    start_ms BIGINT,
    end_ms BIGINT,
    exit_code BIGINT,
    line TEXT,
    details TEXT,
    log_blob BIGINT,
    PRIMARY KEY (build_id, position)
) {CLUSTERED};

-- What repeats from build to build is kept once for each job: a step is the key, and a form is all
-- else that is text. Their texts are templates, described in store/template.h.
CREATE TABLE steps (
    job_id BIGINT NOT NULL,
    kind SMALLINT NOT NULL,
    id INTEGER NOT NULL,
    key TEXT NOT NULL,
    name TEXT, -- a command's first output, where that is not the key
    source TEXT,
    PRIMARY KEY (job_id, kind, id)
) {CLUSTERED};

CREATE TABLE forms (
    job_id BIGINT NOT NULL,
    id INTEGER NOT NULL,
    digest BYTEA NOT NULL,
    role TEXT, -- a command's kind, a target's CMake type, or a test's details
    target TEXT,
    subproject TEXT,
    language TEXT,
    config TEXT,
    line TEXT,
    folder TEXT,
    name TEXT, -- these two only where they are not the step's
    source TEXT,
    outputs TEXT,
    labels TEXT,
    measurements TEXT, -- name, type and text of each; numbers are in the step's row
    PRIMARY KEY (job_id, id)
) {CLUSTERED};
CREATE UNIQUE INDEX forms_by_digest ON forms (digest, job_id);

CREATE TABLE sections (
    build_id BIGINT NOT NULL,
    position INTEGER NOT NULL,
    step_id INTEGER NOT NULL,
    start_ms BIGINT,
    seconds DOUBLE PRECISION,
    title_offset INTEGER NOT NULL, -- in the key, in bytes
    depth INTEGER NOT NULL,
    incomplete SMALLINT NOT NULL,
    PRIMARY KEY (build_id, position)
) {CLUSTERED};

CREATE TABLE targets (
    build_id INTEGER NOT NULL,
    step_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    form_id INTEGER NOT NULL,
    commands INTEGER NOT NULL,
    duration_ms BIGINT,
    cpu_ms BIGINT,
    peak_rss BIGINT,
    size BIGINT,
    failed SMALLINT NOT NULL,
    PRIMARY KEY (build_id, step_id)
) {CLUSTERED};

-- The order of the columns leaves PostgreSQL no padding to add.
-- `numbers` holds the numeric measurements that the form names: see store/numbers.h.
CREATE TABLE commands (
    build_id INTEGER NOT NULL,
    step_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    form_id INTEGER NOT NULL,
    start_ms BIGINT,
    duration_ms BIGINT,
    cpu_ms BIGINT,
    peak_rss BIGINT,
    size BIGINT,
    result BIGINT,
    numbers BYTEA,
    PRIMARY KEY (build_id, step_id)
) {BY_BUILD};

CREATE TABLE tests (
    build_id INTEGER NOT NULL,
    step_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    start_ms BIGINT,
    seconds DOUBLE PRECISION,
    output_blob BIGINT,
    form_id INTEGER NOT NULL,
    status SMALLINT NOT NULL, -- 0 passed, 1 failed, 2 not run
    numbers BYTEA,
    PRIMARY KEY (build_id, step_id, position)
) {BY_BUILD};

-- The costliest headers and templates of a build: see model/header_sums.h.
CREATE TABLE headers (
    build_id INTEGER NOT NULL,
    kind SMALLINT NOT NULL, -- of its step
    step_id INTEGER NOT NULL,
    seconds DOUBLE PRECISION,
    self_seconds DOUBLE PRECISION,
    count BIGINT,
    PRIMARY KEY (build_id, kind, step_id)
) {CLUSTERED};

CREATE TABLE diagnostics (
    build_id BIGINT NOT NULL,
    position INTEGER NOT NULL,
    is_error SMALLINT NOT NULL,
    source_line BIGINT,
    log_line BIGINT,
    subproject TEXT,
    source TEXT,
    text TEXT,
    context TEXT,
    target TEXT,
    language TEXT,
    output TEXT,
    output_type TEXT,
    line TEXT,
    working_dir TEXT,
    exit_condition TEXT,
    labels TEXT,
    PRIMARY KEY (build_id, position)
);

CREATE TABLE files (
    id {SERIAL},
    build_id BIGINT NOT NULL,
    owner_kind SMALLINT NOT NULL, -- a kind of step, or 0 for the build itself
    owner_position INTEGER,
    subproject TEXT,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    type TEXT,
    size BIGINT NOT NULL,
    sha1 TEXT NOT NULL,
    blob_id BIGINT NOT NULL
);
CREATE INDEX files_by_build ON files (build_id);

-- Logs, outputs and files, compressed with zstd, once for each content.
CREATE TABLE blobs (
    id {SERIAL},
    sha256 BYTEA NOT NULL UNIQUE,
    data BYTEA NOT NULL
);
