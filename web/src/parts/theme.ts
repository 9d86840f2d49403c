/** Colours for what is drawn on a canvas, where the style sheet does not reach. */
import { useEffect, useState } from "preact/hooks";

/** Paul Tol's "muted" scheme, which colour-blind readers can tell apart, and then lighter ones. */
const PALETTE = [
  "#5548a8",
  "#88ccee",
  "#2a8c4a",
  "#ddcc77",
  "#cc6677",
  "#44aa99",
  "#a13d6f",
  "#999933",
  "#aa4499",
  "#77aadd",
  "#ee8866",
  "#bbcc33",
];
export const NEUTRAL = "#a9afba";
export const MOST_BANDS = PALETTE.length;
export const colourAt = (index: number) => PALETTE[index % PALETTE.length];

export type Theme = Record<"text" | "muted" | "line" | "card" | "accent" | "worse", string>;

function readTheme(): Theme {
  const style = getComputedStyle(document.documentElement);
  const names = ["text", "muted", "line", "card", "accent", "worse"];
  return Object.fromEntries(
    names.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]),
  ) as Theme;
}

export function useTheme(): Theme {
  const [theme, setTheme] = useState(readTheme);
  useEffect(() => {
    const dark = matchMedia("(prefers-color-scheme: dark)");
    const follow = () => setTheme(readTheme());
    dark.addEventListener("change", follow);
    return () => dark.removeEventListener("change", follow);
  }, []);
  return theme;
}

/** Black or white, whichever reads better on a colour such as "#88ccee". */
export function inkOn(colour: string): string {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue > 125 ? "#14171c" : "#ffffff";
}
