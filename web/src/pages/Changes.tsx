import { isStatic, view } from "../data";
import { metricOptions, metricsOf } from "../metrics";
import { withParams } from "../params";
import { AppliedFilters, appliedParams } from "../parts/Applied";
import { Card, Heading, Load, optionsOf, Paged, Select } from "../parts/basics";
import { Findings } from "../parts/Findings";
import { NoChanges, UncheckedJobs } from "../parts/NoChanges";
import type { Change } from "../rows";

const PAGE = 50;
const STEPS = ["build", "section", "target", "command", "test", "header", "template"];

export function Changes({ query }: { query: URLSearchParams }) {
  const names = ["project", "site", "name", "group", "branch", "step", "metric", "regressions"];
  const params = Object.fromEntries(names.map((name) => [name, query.get(name)]));
  const { project, site, name } = params;
  const feed = `feed.xml?${withParams(isStatic ? {} : { project, site, name })}`;
  const tools = (
    <>
      <Select
        label="Show"
        param="regressions"
        value={params.regressions ?? ""}
        options={[
          ["", "All changes"],
          ["1", "Current regressions"],
        ]}
      />
      <Select
        label="One row for"
        param="step"
        value={params.step ?? ""}
        options={optionsOf("commit and cause", STEPS)}
      />
      {!isStatic && (
        <Select
          label="Metric"
          param="metric"
          value={params.metric ?? "seconds"}
          options={metricOptions(metricsOf(params.step))}
        />
      )}
      <a href={feed.replace(/\?$/, "")} type="application/atom+xml">
        Feed of regressions
      </a>
    </>
  );
  return (
    <>
      <Heading title="Changes">
        {[params.project, params.site, params.name, params.group, params.branch]
          .filter(Boolean)
          .join(" / ") || "Of every job, largest first"}
      </Heading>
      <AppliedFilters
        label="Only"
        filters={appliedParams(query, ["project", "site", "name", "group", "branch"])}
      />
      <Card tools={tools}>
        <Load id={[params]} from={() => view<Change>("changes", params)}>
          {(changes) => (
            <>
              {changes.length === 0 && (
                <NoChanges of={params} hint={changes.hint}>
                  {params.regressions
                    ? "Nothing has got slower."
                    : "No change stands out from the noise."}
                </NoChanges>
              )}
              <Paged rows={changes} size={PAGE} query={query}>
                {(shown) => <Findings changes={shown} />}
              </Paged>
              {changes.length > 0 && <UncheckedJobs of={params} />}
            </>
          )}
        </Load>
      </Card>
    </>
  );
}
