-- What merging needs to know of the steps and parts that are stored.

-- A bit for each source that has told of the step, as in model/step.h; NULL for CTest's own.
ALTER TABLE commands ADD COLUMN sources SMALLINT;
ALTER TABLE tests ADD COLUMN sources SMALLINT;
-- 1 if a later link of the build wrote the same file, as ranlib does after ar; else NULL.
ALTER TABLE commands ADD COLUMN rewritten SMALLINT;

ALTER TABLE parts ADD COLUMN appends SMALLINT;
