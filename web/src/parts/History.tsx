/** A series over commits, with a line for each job. */
import { useMemo } from "preact/hooks";
import { titleOf } from "../metrics";
import type { Build, Sample } from "../rows";
import { amount, buildLabel } from "../units";
import { Empty } from "./basics";
import { axes, Chart, mark, markLines, tooltip } from "./Chart";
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

interface Props {
  samples: Sample[];
  metric: string;
  /** Its job's line comes first, and its commit is marked. */
  build?: Build;
  linkTo: (build: number) => string;
}

export function History({ samples, metric, build, linkTo }: Props) {
  const theme = useTheme();
  const { jobs, lines, places, option } = useMemo(() => {
    const jobs = [...new Set([...(build ? [build] : []), ...samples].map(jobOf))];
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
    const here = places.findIndex(
      (place) => placeOf(place) === (build?.commit ?? String(build?.id)),
    );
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
    if (sample) location.hash = linkTo(sample.build);
  }

  if (samples.length === 0) return <Empty>It has no values of this metric that count.</Empty>;
  return (
    <>
      <Chart label={`${titleOf(metric)} over commits`} option={option} onPoint={openPoint} />
      {build && (
        <p class="legend">
          {jobs.map((job, i) => (
            <span key={job}>
              <i style={{ background: i ? colourAt(i + 1) : theme.accent }} /> {job}
            </span>
          ))}
        </p>
      )}
    </>
  );
}
