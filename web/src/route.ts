/** All state is in the URL's fragment, as "#/page?name=value", so any path can serve the pages. */
import { useEffect, useState } from "preact/hooks";
import { type Params, withParams } from "./params";
import type { JobName } from "./rows";
import { hasLine, site } from "./site";

export interface Route {
  page: string;
  query: URLSearchParams;
}

export function currentRoute(): Route {
  const [, page = "", query = ""] = /^#\/([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { page, query: new URLSearchParams(query) };
}

export const link = (page: string, params: Params = {}) =>
  `#/${page}?${withParams(params)}`.replace(/\?$/, "");

/** This page, with some parameters changed. */
export function linkHere(params: Params): string {
  const { page, query } = currentRoute();
  return `#/${page}?${withParams(params, query)}`;
}

/** Signing in leads back to this page. */
export const signInLink = () => `signin?${withParams({ next: location.hash.slice(1) || "/" })}`;

type Line = JobName & { group?: string | null; branch?: string | null };

/** What chooses a job's builds of one branch and group. */
export function lineOf({ project, site, name, group, branch }: Line) {
  return { project, site, name, group, branch };
}

/** Every link to a job, so that none drops the branch or the group. None if a site lacks them. */
export const jobLink = (line: Line) =>
  !site || hasLine(lineOf(line)) ? link("job", lineOf(line)) : undefined;

/** The build brings its branch and group along. */
export const stepLink = (build: number, step: string, key: string, metric?: string) =>
  link("step", { build, step, key, metric: metric === "seconds" ? null : metric });

/** For typing and dragging, which should not leave a page of history each. */
export function adjust(params: Params): void {
  history.replaceState(history.state, "", linkHere(params));
  dispatchEvent(new Event("hashchange"));
}

export function change(params: Params): void {
  location.hash = linkHere(params);
}

export function toggled(values: string[], value: string): string[] {
  return values.includes(value) ? values.filter((other) => other !== value) : [...values, value];
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = () => setRoute(currentRoute());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}
