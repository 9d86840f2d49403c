/** Who is signed in. When that changes, here or in another tab, the page is loaded again, so that
 * nothing private stays in it. */
interface Session {
  signed_in: boolean;
  project: string | null;
  may_write: boolean;
}

/** Undefined on a static site, and if the server did not answer. */
export let session: Session | undefined;
let loading: Promise<void> | undefined;

const askSession = (): Promise<Session | undefined> =>
  fetch("api/session")
    .then((response) => (response.ok ? response.json() : undefined))
    .catch(() => undefined);

async function reloadIfChanged(): Promise<void> {
  const now = await askSession();
  if (now && JSON.stringify(now) !== JSON.stringify(session)) location.reload();
}

async function watchSession(): Promise<void> {
  // Signing in or out ends with a load, which makes the other tabs look.
  const tabs = new BroadcastChannel("buildtrend");
  tabs.onmessage = reloadIfChanged;
  tabs.postMessage("loaded");
  session = await askSession();
  // A token may also have been revoked, or Back may bring a page out of the browser's cache.
  document.addEventListener("visibilitychange", () => document.hidden || reloadIfChanged());
}

export const loadSession = () => (loading ??= watchSession());

export async function signOut(): Promise<void> {
  const response = await fetch("api/session", { method: "DELETE" }).catch(() => undefined);
  if (response?.ok) location.reload();
  else alert("Signing out failed, so you are still signed in. Try again.");
}

/** Whether a token could show more. An admin sees all, and a server that lets anyone write has no
 * tokens. */
export const maySeeMore = () =>
  !!session && (session.signed_in ? session.project !== null : !session.may_write);
