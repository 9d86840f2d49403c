import { useMemo } from "preact/hooks";
import { askJson, canCompare, isStatic, loadBuild, loadSteps, type Steps, view } from "../data";
import { titleOf } from "../metrics";
import { Advice } from "../parts/Advice";
import { AppliedFilters } from "../parts/Applied";
import { Card, Empty, Heading, Load, Tabs, WebLink } from "../parts/basics";
import { BuildStatus } from "../parts/BuildStatus";
import { Diagnostics } from "../parts/Diagnostics";
import { Errors } from "../parts/Errors";
import { Files } from "../parts/Files";
import { Inputs } from "../parts/Inputs";
import { StepTable } from "../parts/StepTable";
import { Topics, Totals } from "../parts/Summary";
import { Timeline } from "../parts/Timeline";
import { Treemap } from "../parts/Treemap";
import { jobLink, link } from "../route";
import type { Build as BuildRow, Diagnostic, Fact, Input, Step, StoredFile } from "../rows";
import { amount, buildLabel, counted, when } from "../units";

const BY_SUBPROJECT = ["targets", "commands", "tests", "diagnostics"];
/** The configure log comes from CDash's API, which keeps what CTest made of a colour code. */
const COLOUR = /\[NON-XML-CHAR-0x1B]\[[\d;]*[mK]/g;

function Overall({
  build,
  steps,
  facts,
  query,
}: {
  build: number;
  steps: Steps;
  facts: Fact[];
  query: URLSearchParams;
}) {
  const chain = useMemo(
    () => new Set(facts.filter((fact) => fact.topic === "chain").map((fact) => fact.key)),
    [facts],
  );
  return (
    <>
      <Totals facts={facts} />
      <Timeline {...{ build, steps, chain, query }} />
      <Treemap build={build} commands={steps.commands} query={query} />
      <Topics build={build} facts={facts} />
      {facts.length === 0 && steps.sections.length > 0 && (
        <Card title="Sections">
          <StepTable build={build} step="section" rows={steps.sections} query={query} />
        </Card>
      )}
    </>
  );
}

/** Of a build that has only sections, their table says it all. */
const loadFacts = (build: BuildRow) =>
  build.sections > 0 && build.targets + build.commands + build.tests === 0
    ? []
    : view<Fact>("summary", { build: build.id });

function Tab({ build, tab, query }: { build: BuildRow; tab: string; query: URLSearchParams }) {
  const { id } = build;
  if (tab === "summary")
    return (
      <Load id={[id, tab]} from={() => Promise.all([loadSteps(build), loadFacts(build)])}>
        {([steps, facts]) => <Overall build={id} {...{ steps, facts, query }} />}
      </Load>
    );
  if (tab === "advice")
    return (
      <Card>
        <Advice build={id} />
      </Card>
    );
  if (tab === "configure")
    return (
      <Card>
        <Load
          id={[id, tab]}
          from={() =>
            askJson<{ configure?: { output: string } }>(
              `v1/buildSummary.php?buildid=${id}&keeptext`,
            )
          }
        >
          {({ configure }) =>
            configure?.output ? (
              <pre>{configure.output.replace(COLOUR, "")}</pre>
            ) : (
              <Empty>This build has no configure log.</Empty>
            )
          }
        </Load>
      </Card>
    );
  const isStep = ["sections", "targets", "commands", "tests"].includes(tab);
  const load = async (): Promise<unknown[]> =>
    isStep ? (await loadSteps(build))[tab as keyof Steps] : view(tab, { build: id });
  return (
    <Card>
      <Load id={[id, tab]} from={load}>
        {(rows) => {
          if (tab === "diagnostics")
            return <Diagnostics rows={rows as Diagnostic[]} query={query} />;
          if (tab === "inputs")
            return <Inputs rows={rows as Input[]} sort="-commands" query={query} />;
          if (tab === "files")
            return rows.length ? (
              <Files rows={rows as StoredFile[]} />
            ) : (
              <Empty>There are no notes or files here.</Empty>
            );
          return (
            <StepTable build={id} step={tab.slice(0, -1)} rows={rows as Step[]} query={query} />
          );
        }}
      </Load>
    </Card>
  );
}

function Evidence({ build }: { build: BuildRow }) {
  const rate = build.cache_hit_rate ?? null;
  const facts = [
    build.compiler,
    build.cpu_model,
    build.cores && counted(build.cores, "core"),
    build.job_slots && counted(build.job_slots, "job slot"),
    rate !== null && `${titleOf("cache_hit_rate")} ${amount(rate, "cache_hit_rate")}`,
  ].filter(Boolean);
  return facts.length > 0 ? <span class="evidence">{facts.join(" · ")}</span> : null;
}

/** The tab that is asked for is there even if it is empty. */
function tabsOf(build: BuildRow, asked: string | null): [string, string][] {
  const sizes: [string, string, number][] = [
    ["sections", "Sections", build.sections],
    ["targets", "Targets", build.targets],
    ["commands", "Commands", build.commands],
    ["tests", "Tests", build.tests],
  ];
  const tabs = sizes
    .filter(([tab, , count]) => count > 0 || tab === asked)
    .map(([tab, title, count]): [string, string] => [
      tab,
      `${title} ${count.toLocaleString("en")}`,
    ]);
  // A failed configure's errors are not among the build's counts.
  const said = build.errors + build.warnings;
  if (build.status === "failed") tabs.push(["diagnostics", "Errors and warnings"]);
  else if (said > 0 || asked === "diagnostics")
    tabs.push(["diagnostics", `Errors and warnings ${said.toLocaleString("en")}`]);
  if (build.commands > 0) tabs.push(["headers", "Headers"], ["inputs", "Inputs"]);
  if (!isStatic && asked === "configure") tabs.push(["configure", "Configure log"]);
  if (!isStatic) tabs.push(["files", "Files"]);
  return [["summary", "Summary"], ["advice", "Advice"], ...tabs];
}

export function Build({ query }: { query: URLSearchParams }) {
  const id = Number(query.get("build"));
  return (
    <Load id={[id]} from={() => loadBuild(id)} failedTitle="Build">
      {(build) => {
        const tabs = tabsOf(build, query.get("tab"));
        const subproject = query.getAll("is.subproject");
        const [tab] = tabs.find(([name]) => name === query.get("tab")) ?? tabs[0];
        return (
          <>
            <Heading title={`${buildLabel(build.commit, id)} ${build.subject ?? ""}`}>
              <BuildStatus id={id} of={build} />
              <a href={jobLink(build)}>
                {build.site} / {build.name}
              </a>
              <span>
                {[build.branch, when(build.start), amount(build.seconds)]
                  .filter(Boolean)
                  .join(" · ")}
              </span>
              {canCompare(id) && (
                <a href={link("compare", { build: id })}>Compare with the one before</a>
              )}
              <WebLink url={build.url}>Job log</WebLink>
              <Evidence build={build} />
            </Heading>
            <Tabs
              label="Parts of the build"
              param="tab"
              value={tab}
              options={tabs}
              to={(name) => link("build", { build: id, tab: name, "is.subproject": subproject })}
            />
            {!BY_SUBPROJECT.includes(tab) && (
              <AppliedFilters
                label="This tab has the whole build, not only"
                filters={subproject.map((text) => ({ text, without: { "is.subproject": null } }))}
              />
            )}
            {build.left_out && !build.pruned && (
              <Empty>This site has only the totals and sections of this build.</Empty>
            )}
            {build.pruned && (
              <Empty>The commands and tests of this build are no longer kept.</Empty>
            )}
            {tab === "summary" && build.status === "failed" && <Errors build={id} />}
            <Tab build={build} tab={tab} query={query} />
          </>
        );
      }}
    </Load>
  );
}
