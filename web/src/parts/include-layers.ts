/** Chooses which of a header's includers a picture has room for, and in which order. */
import type { Include } from "../rows";

const MOST_LAYERS = 5;
const MOST_LINES_OF_FILE = 2;

export interface Includer {
  file: string;
  /** Its lines that include a file of the layer before, in the order of those files. */
  lines: Include[];
}

export interface Layer {
  files: Includer[];
  /** How many more belong to it. */
  others: number;
}

export function byHeader(rows: Include[]): Map<string, Include[]> {
  const groups = new Map<string, Include[]>();
  for (const row of rows) {
    if (!groups.has(row.header)) groups.set(row.header, []);
    groups.get(row.header)?.push(row);
  }
  return groups;
}

const mostUsedFirst = (a: Include, b: Include) =>
  b.commands - a.commands || (b.saves_cpu_seconds ?? 0) - (a.saves_cpu_seconds ?? 0);

/** The header, then the files that include it, then theirs. Each file comes once, as early as it
 * can. A layer has at most `room` places, of which the count of the others takes one. */
export function layersOf(header: string, rows: Include[], room: number): Layer[] {
  const linesTo = byHeader(rows);
  const seen = new Set([header]);
  const layers: Layer[] = [{ files: [{ file: header, lines: [] }], others: 0 }];
  while (layers.length < MOST_LAYERS) {
    const before = layers[layers.length - 1].files.map(({ file }) => file);
    const lines = before
      .flatMap((file) => linesTo.get(file) ?? [])
      .filter((row) => !seen.has(row.includer))
      .sort(mostUsedFirst);
    const all = [...new Set(lines.map((row) => row.includer))];
    if (all.length === 0) break;
    for (const file of all) seen.add(file);

    const place = (row: Include) => before.indexOf(row.header);
    const middle = ({ lines }: Includer) =>
      lines.reduce((sum, row) => sum + place(row), 0) / lines.length;
    const files = all.slice(0, all.length > room ? room - 1 : room).map((file) => ({
      file,
      lines: lines
        .filter((row) => row.includer === file)
        .slice(0, MOST_LINES_OF_FILE)
        .sort((a, b) => place(a) - place(b)),
    }));
    // Above what they include, so that few edges cross.
    files.sort((a, b) => middle(a) - middle(b));
    layers.push({ files, others: all.length - files.length });
  }
  return layers;
}
