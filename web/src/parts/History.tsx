/** A series over commits, with a line for each job. */
import { useMemo } from "preact/hooks";
import { metricIn, titleOf } from "../metrics";
import type { Build, Maybe, Sample } from "../rows";
import { amount, buildLabel, counted } from "../units";
import { Empty } from "./basics";
import { axes, Chart, crosses, mark, markLines, tooltip } from "./Chart";
import { colourAt, useTheme } from "./theme";

export const jobOf = (sample: { site: string; name: string }) => `${sample.site} / ${sample.name}`;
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

/** One job's samples by their place. A commit may have both a value and a failure. */
function lineOf(samples: Sample[]) {
  const byPlace = (kept: Sample[]) => new Map(kept.map((sample) => [placeOf(sample), sample]));
  return {
    all: byPlace(samples),
    values: byPlace(samples.filter(({ value }) => value !== null)),
    failures: byPlace(samples.filter(({ failed }) => failed)),
  };
}

interface Props {
  samples: Sample[];
  metric: string;
  step?: string;
  /** Its job's line comes first, and its commit is marked. */
  build?: Build;
  linkTo: (build: number) => string;
}

export function History({ samples, metric: name, step, build, linkTo }: Props) {
  const metric = metricIn(step ?? "build", name);
  const theme = useTheme();
  const { jobs, lines, places, option } = useMemo(() => {
    const jobs = [...new Set([...(build ? [build] : []), ...samples].map(jobOf))];
    const lists = jobs.map((job) => samples.filter((sample) => jobOf(sample) === job));
    const places = placesOf(lists);
    const lines = lists.map(lineOf);
    const describe = ([{ dataIndex, value }]: { dataIndex: number; value: unknown }[]) => {
      const place = places[Array.isArray(value) ? Number(value[0]) : dataIndex];
      const values = lines.map(({ values, failures }, i) => {
        const sample = values.get(placeOf(place));
        const told = [
          sample && amount(sample.value, metric),
          failures.has(placeOf(place)) && "failed",
        ];
        return `${told.filter(Boolean).join(", ") || "–"}  ${jobs[i]}`;
      });
      return [
        `${buildLabel(place.commit, place.build)}  ${place.subject?.slice(0, 60) ?? ""}`,
        ...values.slice(0, 12),
      ].join("\n");
    };
    const here = places.findIndex(
      (place) => placeOf(place) === (build?.commit ?? String(build?.id)),
    );
    const option = {
      ...axes(
        theme,
        places.map((place) => buildLabel(place.commit, place.build)),
        metric,
        samples.map(({ value }) => value),
      ),
      tooltip: tooltip(theme, describe, "axis"),
      series: lines.flatMap(({ all, values, failures }, i) => [
        {
          type: "line",
          color: i ? colourAt(i + 1) : theme.accent,
          z: i ? 2 : 3,
          symbol: "circle",
          showAllSymbol: true,
          markLine: markLines(i || here < 0 ? [] : [mark(here, "this build", theme.muted)]),
          // The line breaks at the job's own commits with no value, and crosses other jobs' commits.
          data: places.flatMap((place, x) =>
            all.has(placeOf(place)) ? [[x, values.get(placeOf(place))?.value ?? null]] : [],
          ),
        },
        {
          ...crosses(
            i ? colourAt(i + 1) : theme.worse,
            places.map((place) => failures.has(placeOf(place))),
          ),
          z: i ? 7 : 8,
        },
      ]),
    };
    return { jobs, lines, places, option };
  }, [samples, theme]);

  function openPoint(index: number, distance: (value: Maybe<number>) => number) {
    const [nearest] = lines
      .flatMap(({ values, failures }) => [values, failures])
      .flatMap((line) => line.get(placeOf(places[index])) ?? [])
      .sort((a, b) => distance(a.value) - distance(b.value));
    if (nearest) location.hash = linkTo(nearest.build);
  }

  if (samples.length === 0) return <Empty>It has no usable values of this metric.</Empty>;
  return (
    <>
      <Chart label={`${titleOf(name)} over commits`} option={option} onPoint={openPoint} />
      {build && (
        <p class="legend">
          {jobs.map((job, i) => (
            <span key={job}>
              <i style={{ background: i ? colourAt(i + 1) : theme.accent }} /> {job}
              {lines[i].failures.size > 0 && (
                <span class="worse"> ✕ failed at {counted(lines[i].failures.size, "commit")}</span>
              )}
            </span>
          ))}
        </p>
      )}
    </>
  );
}
