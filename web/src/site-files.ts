/** Loads the files that `buildtrend pages` wrote: see src/pages/app.c.
 * They are scripts, not JSON, so that the site also works from file://. */
export type Row = Record<string, unknown>;
export type Views = Record<string, Row[] | undefined>;

declare global {
  interface Window {
    buildtrendSite?: { stores: number };
    buildtrendFile: (name: string, packed: string) => void;
  }
}

export const site = window.buildtrendSite;

/** Each store counts its ids from 1. The last is the database, if there is one, and keeps the ids
 * that its server has. Those of a history before it are raised by this. */
export const STORE_IDS = 1e9;
const ID_COLUMNS = ["id", "job", "build", "previous_build", "base"];
const arrived = new Map<string, string>();
const requested = new Map<string, Promise<Views>>();

window.buildtrendFile = (name, packed) => arrived.set(name, packed);

/** A file's views, from Base64 of zlib of JSON. */
function unpack(packed: string): Promise<Views> {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = text.charCodeAt(i);
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(json).json();
}

function raiseIds(views: Views, store: number): Views {
  for (const row of Object.values(views).flatMap((rows) => (store ? (rows ?? []) : [])))
    for (const column of ID_COLUMNS)
      if (typeof row[column] === "number") row[column] += store * STORE_IDS;
  return views;
}

function nameOf(kind: string, id: number): string {
  const store = (site?.stores ?? 0) - 1 - Math.floor(id / STORE_IDS);
  return `${store}-${kind}-${id % STORE_IDS}`;
}

async function load(kind: string, id: number): Promise<Views> {
  const name = nameOf(kind, id);
  const packed = await new Promise<string | undefined>((resolve) => {
    const script = document.createElement("script");
    script.src = `data/${name}.js`;
    script.onload = script.onerror = () => {
      resolve(arrived.get(name));
      arrived.delete(name);
      script.remove();
    };
    document.head.append(script);
  });
  if (!packed) throw new Error(`the site lacks data/${name}.js`);
  return raiseIds(await unpack(packed), Math.floor(id / STORE_IDS));
}

export function file(kind: string, id: number): Promise<Views> {
  const name = nameOf(kind, id);
  const views = requested.get(name) ?? load(kind, id);
  views.catch(() => requested.delete(name));
  requested.set(name, views);
  return views;
}

export async function ofStores<T>(name: string, kind = "store"): Promise<T[]> {
  const stores = Array.from({ length: site?.stores ?? 0 }, (_, n) => file(kind, n * STORE_IDS));
  return (await Promise.all(stores)).flatMap((views) => (views[name] ?? []) as T[]);
}
