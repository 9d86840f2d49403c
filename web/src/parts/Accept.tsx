/** Accepts a regression, or takes that back, for those who may write. */
import { useState } from "preact/hooks";
import { decide, mayWrite, needsToken } from "../data";
import type { Change } from "../rows";

export function Accept({ change }: { change: Change }) {
  const { project, site, name, commit, accepted } = change;
  const [isOpen, setOpen] = useState(false);
  const [isBusy, setBusy] = useState(false);
  const [failure, setFailure] = useState("");
  if (!commit || !mayWrite(project)) return null;

  const send = (fields: FormData) => {
    const decision = { decision: "accept", machine: site, job: name, sha: commit };
    setBusy(true);
    decide(
      project,
      { ...decision, note: fields.get("note"), undo: !!accepted },
      fields.get("token"),
    )
      .catch((error: Error) => setFailure(`That did not work: ${error.message}.`))
      .finally(() => setBusy(false));
  };
  const action = accepted ? "Undo acceptance" : "Accept";
  const hasFields = !accepted || needsToken();
  return (
    <form
      class="accept"
      onSubmit={(event) => {
        event.preventDefault();
        if (hasFields && !isOpen) setOpen(true);
        else send(new FormData(event.currentTarget));
      }}
    >
      {isOpen && !accepted && (
        <label>
          Why it is intended <input name="note" maxLength={500} size={36} />
        </label>
      )}
      {isOpen && needsToken() && (
        <label>
          Your token <input name="token" type="password" required />
        </label>
      )}
      <button disabled={isBusy}>{hasFields && !isOpen ? `${action}…` : action}</button>
      {isOpen && (
        <button type="button" onClick={() => (setOpen(false), setFailure(""))}>
          Cancel
        </button>
      )}
      {failure && (
        <span class="worse" role="alert">
          {failure}
        </span>
      )}
    </form>
  );
}
