/** Why a build or one of its commands failed: the first errors. */
import { isStatic, view } from "../data";
import { link } from "../route";
import { type Diagnostic, encloses, type Step } from "../rows";
import { Card, Load } from "./basics";
import { Entries } from "./Diagnostics";

const ERRORS_SHOWN = 3;

/** CTest keeps this many lines before an error, so where it has as many, some may be missing. */
const CONTEXT_LINES = 10;
const PROGRESS = /^\[ *\d+[%/]/;

/** CTest names an error's output file only with its launchers. Otherwise the log tells: an error
 * follows Ninja's "FAILED: OUTPUT", or names the source, or follows "included from SOURCE". */
function errorsOf(command: Step, rows: Diagnostic[]): Diagnostic[] {
  if (command.kind === "configure" || command.kind === "generate")
    return rows.filter((row) => row.part === "configure");
  const built = rows.filter((row) => row.part !== "configure");
  if (encloses(command)) return built;
  const files = [command.key, command.source, ...(command.outputs ?? []).map(({ name }) => name)];
  // CTest cuts a long path to "/.../END".
  const isOwn = (word: string) =>
    files.some((file) =>
      word.startsWith("/.../") ? file?.endsWith(word.slice(4)) : file === word,
    );
  const names = (line = "") => line.split(/[\s:()[\]]+/).some(isOwn);
  const lastFailed = (lines: string[]) => lines.findLast((line) => line.startsWith("FAILED: "));
  let failed: string | undefined;
  let after: string[] = [];
  return built.flatMap((row) => {
    const { output, text, context } = row;
    // Under Make it is relative to the target's folder.
    if (output) return files.some((file) => `/${file}`.endsWith(`/${output}`)) ? row : [];
    const [head, ...tail] = (context ?? "").split(text || "\0");
    const before = head.split("\n");
    const isUnbroken = before.length <= CONTEXT_LINES;
    const lines = isUnbroken ? [...after, ...before] : before;
    failed = lastFailed(lines) ?? (isUnbroken ? failed : undefined);
    after = tail.join("").split("\n");
    const includer = lines.findLast((line) => /\bfrom (here$|\S+:\d+:$)/.test(line));
    if (!(failed ? names(failed) : names(text ?? "") || names(includer))) return [];
    if (row.source) return row;
    // CTest may match only Make's line, as with coloured output; the compiler's come before it.
    const printed = lines.slice(lines.findLastIndex((line) => PROGRESS.test(line)) + 1);
    return { ...row, text: [...printed.filter(Boolean), text].join("\n") };
  });
}

const isError = (row: Diagnostic) => row.severity === "error";

export const Errors = ({ build, command }: { build: number; command?: Step }) => (
  <Load id={[build]} from={() => view<Diagnostic>("diagnostics", { build })}>
    {(rows) => {
      const all = rows.filter(isError);
      const own = command ? errorsOf(command, rows).filter(isError) : all;
      if (!command && all.length === 0) return null;
      return (
        <Card title="Errors">
          <Entries rows={own.slice(0, ERRORS_SHOWN)} />
          <p class="links">
            {own.length === 0 && <span>No error that was recorded names this command.</span>}
            {own.length > ERRORS_SHOWN && (
              <span>
                The first {ERRORS_SHOWN} of {own.length.toLocaleString("en")}.
              </span>
            )}
            {all.length > 0 && (
              <a href={link("build", { build, tab: "diagnostics" })}>All errors and warnings</a>
            )}
            {!isStatic && own.some((row) => row.part === "configure") && (
              <a href={link("build", { build, tab: "configure" })}>Configure log</a>
            )}
          </p>
        </Card>
      );
    }}
  </Load>
);
