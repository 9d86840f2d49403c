/** Brings Back and Forward to where the page and its tables were scrolled. The browser cannot: when
 * it tries, the page is still loading. */
interface Place {
  page: number;
  tables: number[];
}

const places = new Map<number, Place>();
const tables = () => [...document.querySelectorAll(".scroller")];
const placeNow = (): Place => ({ page: scrollY, tables: tables().map((it) => it.scrollTop) });

/** Tells this entry of the browser's history from others with the same address. */
function currentEntry(): number {
  if (!history.state?.entry) history.replaceState({ entry: Math.random() }, "");
  return history.state.entry;
}

let entry = currentEntry();
let wanted: Place | undefined = history.state.place;

history.scrollRestoration = "manual";
// This runs before the pages' own listener, so the page that is left is still there.
addEventListener("hashchange", () => {
  if (entry === currentEntry()) return;
  places.set(entry, wanted ?? placeNow());
  entry = currentEntry();
  wanted = places.get(entry) ?? history.state.place;
});
// For a reload, and for Back from another site. By `pagehide`, Chromium no longer keeps the state.
addEventListener("beforeunload", () => history.replaceState({ entry, place: placeNow() }, ""));
for (const input of ["wheel", "pointerdown", "keydown"])
  addEventListener(input, () => (wanted = undefined), { passive: true });

/** Keeps to this entry's place until all is loaded. */
export function returnToPlace(): void {
  const place = wanted;
  const follow = () => {
    if (!place || place !== wanted) return;
    tables().forEach((table, i) => (table.scrollTop = place.tables[i] ?? 0));
    scrollTo(0, place.page);
    if (document.querySelector(".loading")) requestAnimationFrame(follow);
    else wanted = undefined;
  };
  requestAnimationFrame(follow);
}
