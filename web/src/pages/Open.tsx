/** Stands between one of CDash's addresses and the page that it means. */
import { askJson } from "../data";
import { Load } from "../parts/basics";

export const Open = ({ query }: { query: URLSearchParams }) => (
  <Load
    id={[String(query)]}
    from={async () => location.replace((await askJson<{ link: string }>(`link?${query}`)).link)}
    failedTitle="Not found, or private"
  >
    {() => null}
  </Load>
);
