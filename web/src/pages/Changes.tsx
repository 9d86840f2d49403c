import { isStatic, view } from "../data";
import { Card, Empty, Heading, Load, Select } from "../parts/basics";
import { Findings } from "../parts/Findings";
import { linkHere } from "../route";
import type { Change } from "../rows";
import { METRIC_OPTIONS } from "./Compare";

const PAGE = 50;
const STEPS = ["build", "section", "target", "command", "test", "header", "template"];

export function Changes({ query }: { query: URLSearchParams }) {
  const names = ["project", "site", "name", "group", "branch", "step", "metric", "regressions"];
  const params = Object.fromEntries(names.map((name) => [name, query.get(name)]));
  const shown = Number(query.get("shown")) || PAGE;
  const steps: [string, string][] = [
    ["", "All"],
    ...STEPS.map((step): [string, string] => [step, step]),
  ];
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
      <Select label="Step" param="step" value={params.step ?? ""} options={steps} />
      {!isStatic && (
        <Select
          label="Metric"
          param="metric"
          value={params.metric ?? "seconds"}
          options={METRIC_OPTIONS}
        />
      )}
    </>
  );
  return (
    <>
      <Heading title="Changes">
        {[params.project, params.site, params.name, params.branch].filter(Boolean).join(" / ") ||
          "Of every job, largest first"}
      </Heading>
      <Card tools={tools}>
        <Load id={[params]} from={() => view<Change>("changes", params)}>
          {(changes) => (
            <>
              {changes.length === 0 && <Empty>No change stands out from the noise.</Empty>}
              <Findings changes={changes.slice(0, shown)} />
              {changes.length > shown && (
                <a href={linkHere({ shown: shown + PAGE })}>More of the {changes.length}</a>
              )}
            </>
          )}
        </Load>
      </Card>
    </>
  );
}
