import { useMemo } from "preact/hooks";
import { loadBuild, loadSteps, type Steps, view } from "../data";
import { Badge, Card, Empty, Heading, Load, Tabs, WebLink } from "../parts/basics";
import { StepTable } from "../parts/StepTable";
import { Topics, Totals } from "../parts/Summary";
import { Timeline } from "../parts/Timeline";
import { Treemap } from "../parts/Treemap";
import { jobLink, link } from "../route";
import type { Build as BuildRow, Diagnostic, Fact, Step, StoredFile } from "../rows";
import { amount, buildLabel, when } from "../units";

const MOST_DIAGNOSTICS = 500;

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

const Diagnostics = ({ rows }: { rows: Diagnostic[] }) => (
  <>
    {rows.length === 0 && <Empty>There are no errors or warnings.</Empty>}
    {rows.slice(0, MOST_DIAGNOSTICS).map((row, i) => (
      <div key={i}>
        <p>
          <Badge>{row.severity}</Badge>{" "}
          <code>{[row.source, row.line].filter(Boolean).join(":")}</code>
        </p>
        <pre>{row.text}</pre>
      </div>
    ))}
    {rows.length > MOST_DIAGNOSTICS && (
      <Empty>The diagnostics view has the other {rows.length - MOST_DIAGNOSTICS}.</Empty>
    )}
  </>
);

/** The server's paths begin with a slash, but it may be behind a proxy's prefix. */
export const fileAddress = (file: StoredFile) => `.${file.url}`;

const Files = ({ rows }: { rows: StoredFile[] }) =>
  rows.length === 0 ? (
    <Empty>There are no notes or files here.</Empty>
  ) : (
    <ul class="files">
      {rows.map((file, i) => (
        <li key={i}>
          {file.kind === "url" ? (
            <WebLink url={file.url}>{file.name}</WebLink>
          ) : (
            <a href={fileAddress(file)}>{file.name}</a>
          )}{" "}
          <span class="muted">
            {[file.kind, file.test, amount(file.size, "size")].filter(Boolean).join(" · ")}
          </span>
        </li>
      ))}
    </ul>
  );

function Tab({ build, tab, query }: { build: BuildRow; tab: string; query: URLSearchParams }) {
  const { id } = build;
  if (tab === "summary")
    return (
      <Load
        id={[id, tab]}
        from={() => Promise.all([loadSteps(build), view<Fact>("summary", { build: id })])}
      >
        {([steps, facts]) => <Overall build={id} {...{ steps, facts, query }} />}
      </Load>
    );
  const isStep = ["sections", "targets", "commands", "tests"].includes(tab);
  const load = async (): Promise<unknown[]> =>
    isStep ? (await loadSteps(build))[tab as keyof Steps] : view(tab, { build: id });
  return (
    <Card>
      <Load id={[id, tab]} from={load}>
        {(rows) => {
          if (tab === "diagnostics") return <Diagnostics rows={rows as Diagnostic[]} />;
          if (tab === "files") return <Files rows={rows as StoredFile[]} />;
          return (
            <StepTable build={id} step={tab.slice(0, -1)} rows={rows as Step[]} query={query} />
          );
        }}
      </Load>
    </Card>
  );
}

function tabsOf(build: BuildRow): [string, string][] {
  const counted: [string, string, number][] = [
    ["sections", "Sections", build.sections],
    ["targets", "Targets", build.targets],
    ["commands", "Commands", build.commands],
    ["tests", "Tests", build.tests],
    ["diagnostics", "Errors and warnings", build.errors + build.warnings],
  ];
  const tabs = counted
    .filter(([, , count]) => count > 0)
    .map(([tab, title, count]): [string, string] => [
      tab,
      `${title} ${count.toLocaleString("en")}`,
    ]);
  if (build.commands > 0) tabs.push(["headers", "Headers"]);
  return [["summary", "Summary"], ...tabs, ["files", "Files"]];
}

export function Build({ query }: { query: URLSearchParams }) {
  const id = Number(query.get("build"));
  return (
    <Load id={[id]} from={() => loadBuild(id)}>
      {(build) => {
        const tabs = tabsOf(build);
        const [tab] = tabs.find(([name]) => name === query.get("tab")) ?? tabs[0];
        return (
          <>
            <Heading title={`${buildLabel(build.commit, id)} ${build.subject ?? ""}`}>
              <Badge>{build.status}</Badge>
              <a href={jobLink(build)}>
                {build.site} / {build.name}
              </a>
              <span>
                {[build.branch, when(build.start), amount(build.seconds)]
                  .filter(Boolean)
                  .join(" · ")}
              </span>
              <a href={link("compare", { build: id })}>Compare with the one before</a>
              <WebLink url={build.url}>Job log</WebLink>
            </Heading>
            <Tabs
              label="Parts of the build"
              param="tab"
              value={tab}
              options={tabs}
              to={(name) => link("build", { build: id, tab: name })}
            />
            {build.pruned && (
              <Empty>The commands and tests of this build are no longer kept.</Empty>
            )}
            <Tab build={build} tab={tab} query={query} />
          </>
        );
      }}
    </Load>
  );
}
