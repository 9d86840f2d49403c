/** The parameters of a page or of a view. */
export type Params = Record<string, string | number | string[] | null | undefined>;

/** Sets each parameter, or removes it if it is empty. */
export function withParams(params: Params, query = new URLSearchParams()): URLSearchParams {
  for (const [name, value] of Object.entries(params)) {
    query.delete(name);
    for (const one of [value ?? ""].flat()) if (one !== "") query.append(name, String(one));
  }
  return query;
}
