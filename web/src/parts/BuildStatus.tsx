import { link } from "../route";
import { counted } from "../units";
import { Badge } from "./basics";

interface Outcome {
  status: string;
  tests_failed?: number | null;
}

/** Failed tests do not fail a build, whose time still counts, but it is not shown as passed. */
export const statusOfBuild = ({ status, tests_failed }: Outcome) =>
  status === "passed" && tests_failed ? "tests failed" : status;

export const BuildStatus = ({ id, of }: { id: number; of: Outcome }) => (
  <>
    {statusOfBuild(of) === of.status && <Badge>{of.status}</Badge>}{" "}
    {of.tests_failed ? (
      <a
        class="badge is-failed"
        href={link("build", { build: id, tab: "tests", "is.status": "failed" })}
      >
        {counted(of.tests_failed, "test")} failed
      </a>
    ) : null}
  </>
);
