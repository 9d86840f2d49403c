/** A list of changes says nothing of a job with too little history, so these name such jobs. */
import type { ComponentChildren } from "preact";
import { isStatic, view } from "../data";
import type { Params } from "../params";
import { jobLink } from "../route";
import type { Job, Rows } from "../rows";
import { Empty, Load, NoRows } from "./basics";

const JOBS_NAMED = 5;

const isLacking = (job: Job) => job.state !== "retired" && job.too_little_history;

function WithJobs(props: { of: Params; children: (jobs: Rows<Job>) => ComponentChildren }) {
  const { project, site, name, group, branch } = props.of;
  const chosen = { project, site, name, group, branch };
  return (
    <Load id={[chosen]} from={() => view<Job>("jobs", chosen)}>
      {props.children}
    </Load>
  );
}

function Lacking({ all, rest }: { all: Job[]; rest: string }) {
  const jobs = all.filter((job) => job.state !== "retired");
  const lacking = jobs.filter(isLacking);
  return (
    <>
      Too little history to tell in {lacking.length} of {jobs.length} jobs:{" "}
      {lacking.slice(0, JOBS_NAMED).map((job, i) => (
        <span key={job.job}>
          {i > 0 && ", "}
          <a href={jobLink(job)}>
            {job.site} / {job.name}
          </a>
        </span>
      ))}
      {lacking.length > JOBS_NAMED && ` and ${lacking.length - JOBS_NAMED} more`}.
      {lacking.length < jobs.length && rest}
    </>
  );
}

/** In place of an empty list. `of` and `hint` are the parameters and the hint of `changes`. */
export const NoChanges = (props: { of: Params; hint?: string; children: string }) => (
  <WithJobs of={props.of}>
    {(all) => {
      if (all.length === 0) return <NoRows hint={all.hint}>No job matches.</NoRows>;
      // A static site's hint is of all its jobs, whichever are asked for.
      if (!all.some(isLacking))
        return <NoRows hint={isStatic ? undefined : props.hint}>{props.children}</NoRows>;
      return (
        <Empty>
          {all.length === 1 ? (
            "Too little history to tell: too few commits have a passing build."
          ) : (
            <Lacking all={all} rest=" Nothing was found in the rest." />
          )}
        </Empty>
      );
    }}
  </WithJobs>
);

/** Below a list that has rows. */
export const UncheckedJobs = ({ of }: { of: Params }) => (
  <WithJobs of={of}>
    {(all) =>
      all.length > 1 &&
      all.some(isLacking) && (
        <p class="muted">
          <Lacking all={all} rest="" />
        </p>
      )
    }
  </WithJobs>
);
