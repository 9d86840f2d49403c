import { useMemo } from "preact/hooks";
import { isStatic, loadBuild, view } from "../data";
import { Badge, Card, Empty, Heading, Load, Select } from "../parts/basics";
import { axes, Chart, mark, markLines, tooltip } from "../parts/Chart";
import { Files } from "../parts/Files";
import { Findings } from "../parts/Findings";
import { colourAt, useTheme } from "../parts/theme";
import { link, linkHere, namesOf, stepLink } from "../route";
import type { Build, Change, Sample, Step as StepRow, StoredFile } from "../rows";
import { amount, buildLabel, METRIC_TITLES, own } from "../units";

const jobOf = (sample: { site: string; name: string }) => `${sample.site} / ${sample.name}`;
const placeOf = (sample: Sample) => sample.commit ?? String(sample.build);

/** One order for all jobs: the longest line's, with the others' commits put in after their own. */
function placesOf(lines: Sample[][]): Sample[] {
  const places: Sample[] = [];
  const keys: string[] = [];
  for (const line of lines.toSorted((a, b) => b.length - a.length)) {
    let next = 0;
    for (const sample of line) {
      const found = keys.indexOf(placeOf(sample));
      if (found < 0) {
        while (next < places.length && places[next].start < sample.start) next++;
        places.splice(next, 0, sample);
        keys.splice(next, 0, placeOf(sample));
      }
      next = (found < 0 ? next : found) + 1;
    }
  }
  return places;
}

function History({ samples, metric, build }: { samples: Sample[]; metric: string; build: Build }) {
  const theme = useTheme();
  const { jobs, lines, places, option } = useMemo(() => {
    const jobs = [...new Set([jobOf(build), ...samples.map(jobOf)])];
    const lists = jobs.map((job) => samples.filter((sample) => jobOf(sample) === job));
    const places = placesOf(lists);
    const lines = lists.map((list) => new Map(list.map((sample) => [placeOf(sample), sample])));
    const describe = ([{ dataIndex }]: { dataIndex: number }[]) => {
      const place = places[dataIndex];
      const values = lines.map(
        (line, i) => `${amount(line.get(placeOf(place))?.value, metric)}  ${jobs[i]}`,
      );
      return [
        `${buildLabel(place.commit, place.build)}  ${place.subject?.slice(0, 60) ?? ""}`,
        ...values.slice(0, 12),
      ].join("\n");
    };
    const here = places.findIndex((place) => placeOf(place) === (build.commit ?? String(build.id)));
    const option = {
      ...axes(
        theme,
        places.map((place) => buildLabel(place.commit, place.build)),
        metric,
        8,
      ),
      tooltip: tooltip(theme, describe, "axis"),
      series: lines.map((line, i) => ({
        type: "line",
        color: i ? colourAt(i + 1) : theme.accent,
        z: i ? 2 : 3,
        symbol: "circle",
        connectNulls: true,
        markLine: markLines(i || here < 0 ? [] : [mark(here, "this build", theme.muted)]),
        data: places.map((place) => line.get(placeOf(place))?.value ?? null),
      })),
    };
    return { jobs, lines, places, option };
  }, [samples, theme]);

  function openPoint(index: number) {
    const sample = lines.map((line) => line.get(placeOf(places[index]))).find(Boolean);
    location.hash = linkHere({ build: sample?.build });
  }

  if (samples.length === 0) return <Empty>It has no values of this metric that count.</Empty>;
  return (
    <>
      <Chart label={`The step's ${metric} over commits`} option={option} onPoint={openPoint} />
      <p class="legend">
        {jobs.map((job, i) => (
          <span key={job}>
            <i style={{ background: i ? colourAt(i + 1) : theme.accent }} /> {job}
          </span>
        ))}
      </p>
    </>
  );
}

function Details({ build, row, files }: { build: number; row: StepRow; files: StoredFile[] }) {
  const figures = Object.entries(METRIC_TITLES).filter(
    ([name]) => typeof row[name as keyof StepRow] === "number",
  );
  const pairs = [
    ...figures.map(([name, title]) => [title, amount(row[name as keyof StepRow] as number, name)]),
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
      typeof value === "number" ? amount(value, name) : value,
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
              value && (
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

async function loadStep(id: number, step: string, key: string) {
  const build = await loadBuild(id);
  const [rows, files] = await Promise.all([
    view<StepRow>(step === "template" ? "headers" : `${step}s`, {
      build: id,
      match: key,
      columns: "all",
    }),
    step === "test" ? view<StoredFile>("files", { build: id }) : [],
  ]);

  return {
    build,
    files: files.filter((file) => file.test === key),
    row: rows.findLast((row) => (row.key ?? row.name) === key),
  };
}

export function Step({ query }: { query: URLSearchParams }) {
  const [id, step, key] = [
    Number(query.get("build")),
    query.get("step") ?? "",
    query.get("key") ?? "",
  ];
  const metric = query.get("metric") ?? "seconds";
  return (
    <Load id={[id, step, key]} from={() => loadStep(id, step, key)} failedTitle={key || "Step"}>
      {({ build, row, files }) => {
        const numbers = Object.entries({ seconds: 0, ...row, ...row?.measurements }).filter(
          ([name, value]) =>
            typeof value === "number" &&
            name !== "compile_seconds" &&
            (name in METRIC_TITLES || name in (row?.measurements ?? {})),
        );
        const options = numbers.map(([name]): [string, string] => [
          name,
          own(METRIC_TITLES, name) ?? name,
        ]);
        const series = { build: id, project: build.project, step, key, metric, "every-job": 1 };
        return (
          <>
            <Heading title={key}>
              <span>{step}</span>
              {row?.status && <Badge>{row.status}</Badge>}
              <a href={link("build", { build: id })}>
                {jobOf(build)} at {buildLabel(build.commit, id)}
              </a>
              {step === "target" && (
                <a href={link("build", { build: id, tab: "commands", "is.target": key })}>
                  Its commands
                </a>
              )}
            </Heading>
            <Card
              title="History"
              tools={<Select label="Metric" param="metric" value={metric} options={options} />}
            >
              <Load id={[series]} from={() => view<Sample>("trend", series)}>
                {(samples) => <History samples={samples} metric={metric} build={build} />}
              </Load>
              {isStatic && step !== "section" && (
                <p class="muted">
                  This site has each job's last few builds; a server has them all.
                </p>
              )}
              <Load
                id={[id, key, metric]}
                from={() => view<Change>("changes", { ...namesOf(build), step, key, metric })}
              >
                {(changes) => changes.length > 0 && <Findings changes={changes} />}
              </Load>
            </Card>
            {row ? (
              <Details build={id} row={row} files={files} />
            ) : (
              <Empty>This build has no details of it.</Empty>
            )}
          </>
        );
      }}
    </Load>
  );
}
