/** The filters in the address of one of CDash's lists, in words. The server applies them. */
import type { Applied } from "../parts/Applied";

const COMPARISONS = new Map(
  Object.entries({
    1: ["is true", "is false"],
    41: ["is", "is not", "is over", "is under"],
    61: ["is", "is not", "contains", "lacks", "starts with", "ends with"],
    81: ["is", "is not", "is after", "is before"],
    92: ["exclude", "include", "lacks", "contains", "does not match", "matches"],
  }).flatMap(([first, words]) => words.map((word, i) => [Number(first) + i, word])),
);
const FIRST_APART = 92; // from here on, a filter always has to hold
const MOST_FILTERS = 200;

/** Of a name that repeats, the last counts. */
export const lastOf = (query: URLSearchParams, name: string) => query.getAll(name).at(-1);

export function readFilters(query: URLSearchParams) {
  const isAny = lastOf(query, "filtercombine")?.toLowerCase() === "or";
  const used = new Set(["filtercount", "filtercombine", "showfilters"]);
  const slots = (count: string) =>
    Array.from(
      { length: Math.min(Number(lastOf(query, count)) || 0, MOST_FILTERS) },
      (_, i) => i + 1,
    );
  const joined: Applied[] = [];
  const apart: Applied[] = [];

  /** Gives it back if it is joined with the others. */
  function read(block: string, slot: number): Applied[] {
    const names = ["field", "compare", "value"].map((word) => `${block}${word}${slot}`);
    const [field, code, value] = names.map((name) => lastOf(query, name));
    const words = COMPARISONS.get(Number(code));
    if (!field || !words || value === undefined) return [];
    names.forEach((name) => used.add(name));
    const filter = {
      text: `${field.split("/")[0]} ${words} ${Number(code) > 2 ? value || '""' : ""}`.trim(),
      without: Object.fromEntries(names.map((name) => [name, null])),
    };
    if (Number(code) < FIRST_APART) return [filter];
    apart.push(filter);
    return [];
  }

  for (const slot of slots("filtercount")) {
    const block = `field${slot}`;
    if (lastOf(query, block) !== "block") {
      joined.push(...read("", slot));
      continue;
    }
    used.add(block).add(`${block}count`);
    const members = slots(`${block}count`).flatMap((member) => read(block, member));
    if (members.length)
      joined.push({
        text: `(${members.map(({ text }) => text).join(isAny ? " and " : " or ")})`,
        without: Object.assign({}, ...members.map(({ without }) => without)),
      });
  }
  return { isAny, joined, apart, used };
}
