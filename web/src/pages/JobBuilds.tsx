/** The table of a job's builds, and picking two of them to compare. */
import { useMemo } from "preact/hooks";
import { canCompare, isStatic } from "../data";
import { BuildStatus, statusOfBuild } from "../parts/BuildStatus";
import { Table } from "../parts/Table";
import type { Column } from "../parts/table-model";
import { link, linkHere } from "../route";
import type { Point } from "../rows";
import { buildLabel, when } from "../units";

/** `pick` is absent, "first" while two points are awaited, or the build that was picked first. */
export function pickLink(query: URLSearchParams, points: Point[], build: number): string {
  const pair = points
    .map((point) => point.build)
    .filter((id) => id === build || id === Number(query.get("pick")));
  return pair.length === 2
    ? link("compare", { base: pair[0], build: pair[1] })
    : linkHere({ pick: build });
}

export function JobBuilds({ points, query }: { points: Point[]; query: URLSearchParams }) {
  const rows = useMemo(() => points.toReversed(), [points]);
  const columns = useMemo((): Column<Point>[] => {
    const picked = Number(query.get("pick"));
    return [
      { id: "subject", title: "Subject", get: (row) => row.subject },
      {
        id: "commit",
        title: "Commit",
        get: (row) => row.commit,
        render: (row) => (
          <a href={link("build", { build: row.build })}>
            <code>{buildLabel(row.commit, row.build)}</code>
          </a>
        ),
      },
      { id: "start", title: "Started", get: (row) => row.start, render: (row) => when(row.start) },
      {
        id: "status",
        title: "Status",
        get: statusOfBuild,
        facet: true,
        render: (row) => <BuildStatus id={row.build} of={row} />,
      },
      { id: "seconds", title: "Time", get: (row) => row.seconds, metric: "seconds" },
      {
        id: "build",
        title: "Compare",
        get: (row) => row.build,
        render: (row) =>
          isStatic ? (
            canCompare(row.build) && (
              <a href={link("compare", { build: row.build })}>with the one before</a>
            )
          ) : row.build === picked ? (
            "picked"
          ) : (
            <a href={pickLink(query, points, row.build)}>{picked ? "with this" : "pick"}</a>
          ),
      },
    ];
  }, [points, String(query)]);
  return <Table noun="build" sort="" {...{ rows, columns, query }} />;
}
