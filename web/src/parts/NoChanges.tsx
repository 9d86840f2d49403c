/** Stands for an empty list of changes, which says nothing of a job with too little history. */
import { isStatic, view } from "../data";
import type { Params } from "../params";
import { jobLink } from "../route";
import type { Job } from "../rows";
import { Empty, Load, NoRows } from "./basics";

const JOBS_NAMED = 5;

/** `of` and `hint` are the parameters and the hint of `changes`. */
export function NoChanges(props: { of: Params; hint?: string; children: string }) {
  const { project, site, name, group, branch } = props.of;
  const chosen = { project, site, name, group, branch };
  return (
    <Load id={[chosen]} from={() => view<Job>("jobs", chosen)}>
      {(all) => {
        const jobs = all.filter((job) => job.state !== "retired");
        const lacking = jobs.filter((job) => job.too_little_history);
        if (all.length === 0) return <NoRows hint={all.hint}>No job matches.</NoRows>;
        // A static site's hint is of all its jobs, whichever are asked for.
        if (lacking.length === 0)
          return <NoRows hint={isStatic ? undefined : props.hint}>{props.children}</NoRows>;
        if (jobs.length === 1)
          return <Empty>Too little history to tell: too few commits have a passing build.</Empty>;
        return (
          <Empty>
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
            {lacking.length < jobs.length && " Nothing was found in the rest."}
          </Empty>
        );
      }}
    </Load>
  );
}
