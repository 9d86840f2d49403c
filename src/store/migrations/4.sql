-- A browser that has signed in. It reads what its token may read.
CREATE TABLE sessions (
    id {SERIAL},
    sha256 TEXT NOT NULL UNIQUE, -- of the cookie's value, in hexadecimal
    token_id BIGINT NOT NULL
);

CREATE INDEX sessions_by_token ON sessions (token_id, id);

-- Findings whose builds' detail is gone, kept as rows of `changes`.
CREATE TABLE kept_findings (
    job_id BIGINT NOT NULL,
    position INTEGER NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (job_id, position)
);
