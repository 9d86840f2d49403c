/** A build's notes, uploads, attachments and images. */
import type { StoredFile } from "../rows";
import { amount } from "../units";
import { WebLink } from "./basics";

/** The server's paths begin with a slash, but it may be behind a proxy's prefix. */
const addressOf = (file: StoredFile) => `.${file.url}`;

export const Files = ({ rows, withImages }: { rows: StoredFile[]; withImages?: boolean }) => (
  <ul class="entries">
    {rows.map((file, i) => (
      <li key={i}>
        <p>
          {file.kind === "url" ? (
            <WebLink url={file.url} otherwise={file.url}>
              {file.name}
            </WebLink>
          ) : (
            <a href={addressOf(file)}>{file.name}</a>
          )}{" "}
          <span class="muted">
            {[file.kind, file.test, file.kind !== "url" && amount(file.size, "size")]
              .filter(Boolean)
              .join(" · ")}
          </span>
        </p>
        {withImages && file.kind === "image" && <img src={addressOf(file)} alt={file.name} />}
      </li>
    ))}
  </ul>
);
