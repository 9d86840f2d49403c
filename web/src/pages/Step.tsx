import { isStatic, loadBuild, view } from "../data";
import { metricIn, metricOptions, metricsOf, titleOf, valueOf } from "../metrics";
import { Badge, Card, Empty, Heading, Load, NoRows, Select, Tabs } from "../parts/basics";
import { Errors } from "../parts/Errors";
import { Files } from "../parts/Files";
import { Findings } from "../parts/Findings";
import { History, jobOf } from "../parts/History";
import { Includes } from "../parts/Includes";
import { Inputs } from "../parts/Inputs";
import { lineOf, link, linkHere, stepLink } from "../route";
import type { Change, Include, Input, Sample, Step as StepRow, StoredFile } from "../rows";
import { statusOf } from "../rows";
import { amount, amountAndExact, buildLabel, counted } from "../units";

const metricsIn = (step: string, row?: StepRow) =>
  metricsOf(step).filter(({ name }) => (row ? valueOf(row, name) !== null : name === "seconds"));

function Details(props: { build: number; step: string; row: StepRow; files: StoredFile[] }) {
  const { build, step, row, files } = props;
  const pairs = [
    ...metricsIn(step, row).map(({ name }) => [
      step === "header" && name === "count" ? "Compiles that read it" : titleOf(name),
      (row.basis === "estimated" ? amount : amountAndExact)(valueOf(row, name), name),
    ]),
    ["Basis", row.basis],
    ["Rebuild cost", row.rebuild_seconds && `${amount(row.rebuild_seconds)} of compiles`],
    ["Name", row.name !== row.key && step === "test" && row.name],
    ["Exit code", row.result && String(row.result)],
    ["Compiler", row.compiler],
    ["Compiler cache", row.cache],
    ["Inputs", row.inputs && `${counted(row.inputs, "file")}, ${amount(row.input_bytes, "size")}`],
    ["Source", row.source],
    ["Type", row.type],
    ["Labels", row.labels?.join(", ")],
    ["Details", row.details],
    ...(row.outputs ?? []).map((output) => [
      "Output",
      `${output.name} (${amount(output.size, "size")})`,
    ]),
    ...Object.entries(row.measurements ?? {}).map(([name, value]) => [
      name,
      typeof value === "number" ? amountAndExact(value, metricIn(step, name)) : value,
    ]),
  ];
  return (
    <>
      <Card
        title="In this build"
        tools={
          row.target && <a href={stepLink(build, "target", row.target)}>Target {row.target}</a>
        }
      >
        <dl class="pairs">
          {pairs.map(
            ([name, value], i) =>
              Boolean(value) && (
                <div key={i}>
                  <dt>{name}</dt>
                  <dd>{value}</dd>
                </div>
              ),
          )}
        </dl>
        {row.command && <pre>{row.command}</pre>}
      </Card>
      {row.output && (
        <Card title="Output">
          <pre>{row.output}</pre>
        </Card>
      )}
      {files.length > 0 && (
        <Card title="Images and attachments">
          <Files rows={files} withImages />
        </Card>
      )}
    </>
  );
}

async function loadStep(id: number, step: string, key: string, run: number) {
  const build = await loadBuild(id);
  const [rows, files] = await Promise.all([
    view<StepRow>(step === "template" ? "headers" : `${step}s`, {
      build: id,
      match: key,
      columns: "all",
    }),
    step === "test" ? view<StoredFile>("files", { build: id, test: key }) : [],
  ]);
  const runs = rows.filter((row) => (row.key ?? row.name) === key);
  // A link that names no run must not hide a failure behind a test of the same name.
  const row = runs[run - 1] ?? runs.findLast((row) => statusOf(row) === "failed") ?? runs.at(-1);
  return {
    build,
    runs,
    row,
    files: files.filter((file) => row && file.run === runs.indexOf(row) + 1),
  };
}

export function Step({ query }: { query: URLSearchParams }) {
  const [id, step, key] = [
    Number(query.get("build")),
    query.get("step") ?? "",
    query.get("key") ?? "",
  ];
  const run = Number(query.get("run"));
  const metric = query.get("metric") ?? "seconds";
  return (
    <Load
      id={[id, step, key, run]}
      from={() => loadStep(id, step, key, run)}
      failedTitle={key || "Step"}
    >
      {({ build, runs, row, files }) => {
        const measured = Object.entries(row?.measurements ?? {})
          .filter(([, value]) => typeof value === "number")
          .map(([name]): [string, string] => [name, name]);
        const options = [...metricOptions(metricsIn(step, row)), ...measured];
        const series = {
          build: id,
          project: build.project,
          step,
          key,
          metric,
          "every-job": 1,
          "own-branch": 1,
          failures: 1,
          gaps: 1,
        };
        return (
          <>
            <Heading title={key}>
              <span>{step}</span>
              {row && <Badge>{statusOf(row) ?? ""}</Badge>}
              <a href={link("build", { build: id })}>
                {jobOf(build)} at {buildLabel(build.commit, id)}
              </a>
              {step === "test" && !isStatic && (
                <a
                  href={link("tests", {
                    project: build.project,
                    match: key,
                    start: build.start.slice(0, 10),
                  })}
                >
                  On every site
                </a>
              )}
              {step === "target" && (
                <a href={link("build", { build: id, tab: "commands", "is.target": key })}>
                  Its commands
                </a>
              )}
            </Heading>
            {step === "test" && row && runs.length > 1 && (
              <Tabs
                label="Runs of this test"
                param="run"
                value={String(runs.indexOf(row) + 1)}
                options={runs.map(({ status }, i) => [String(i + 1), `Run ${i + 1}: ${status}`])}
              />
            )}
            {step === "command" && Boolean(row?.result) && <Errors build={id} command={row} />}
            <Card
              title="History"
              tools={<Select label="Metric" param="metric" value={metric} options={options} />}
            >
              <Load id={[series]} from={() => view<Sample>("trend", series)}>
                {(samples) =>
                  isStatic && samples.hint ? (
                    <NoRows hint={samples.hint}>It has no history.</NoRows>
                  ) : (
                    <>
                      <History
                        samples={samples}
                        metric={metric}
                        step={step}
                        build={build}
                        linkTo={(other) => linkHere({ build: other, run: null })}
                      />
                      {metric !== "count" && samples.some(({ basis }) => basis === "estimated") && (
                        <p class="muted">
                          Where a build has no traces, this is estimated from its compiles' times.
                        </p>
                      )}
                      {isStatic && step !== "section" && (
                        <p class="muted">
                          This site has each job's recent builds; a server has them all.
                        </p>
                      )}
                      <Load
                        id={[series]}
                        from={() =>
                          view<Change>("changes", {
                            ...lineOf({ ...build, branch: samples[0]?.branch }),
                            step,
                            key,
                            metric,
                          })
                        }
                      >
                        {(changes) => changes.length > 0 && <Findings changes={changes} />}
                      </Load>
                    </>
                  )
                }
              </Load>
            </Card>
            {row ? (
              <Details build={id} step={step} row={row} files={files} />
            ) : (
              <Empty>This build has no details of it.</Empty>
            )}
            {step === "header" && (
              <Card title="Who includes it">
                <Load
                  id={[id, key]}
                  from={() => view<Include>("includes", { build: id, key, paths: "all" })}
                >
                  {(rows) => <Includes build={id} header={key} {...{ rows, query }} />}
                </Load>
              </Card>
            )}
            {!isStatic && Boolean(row?.inputs) && (
              <Card title="Files that it read">
                <Load id={[id, key]} from={() => view<Input>("inputs", { build: id, key })}>
                  {(rows) => <Inputs rows={rows} sort="-size" query={query} />}
                </Load>
              </Card>
            )}
          </>
        );
      }}
    </Load>
  );
}
