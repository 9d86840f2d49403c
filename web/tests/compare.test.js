/** The store is that of tests/e2e/test_web_compare.py. */
import assert from "node:assert/strict";
import { URLSearchParams } from "node:url";
import { resetTab } from "./tab.js";
import { test } from "./test.js";

const FIGURE = /[+−]?\d[\d.,:]*(?: ?(?:[mµn]?s|min|h|[KM]?i?B)\b|%)?|failed|passed/g;

/** The choices of a menu differ, and are no figures. */
async function read(tab, route) {
  await tab.open(route);
  const { text, links, error } = await tab.page.locator("main").evaluate((main) => ({
    text: [...main.querySelectorAll("select")].reduce(
      (text, menu) => text.replace(menu.innerText, ""),
      main.innerText,
    ),
    links: [...document.querySelectorAll('a[href^="#/"]')].map((link) => link.hash.slice(2)),
    error: main.querySelector("[role=alert]")?.innerText,
  }));
  return { figures: text.match(FIGURE)?.join(" | "), links, error };
}

/** Addresses of one kind are the same page of one job. */
function kindOf(route, builds) {
  const [page, rest] = route.split("?");
  const query = new URLSearchParams(rest);
  const build = builds[query.get("build")];
  const part = query.get("tab") ?? query.get("step");
  const job = build?.split(" ")[0] ?? query.get("name");
  // A site has advice only for the latest build, which the job's page shows.
  if (part === "advice") return "";
  const isFirstTab =
    ["summary", "pipelines"].includes(part) || (page === "compare" && part === "section");
  if (isFirstTab || query.has("within")) return "";
  if (page === "build" && !part)
    return `build ${build} ${query.get("build") === "1" ? "oldest" : ""}`;
  return [page, job, query.get("branch")?.replace(/^main$/, ""), part].filter(Boolean).join(" ");
}

test.static(
  "every link of the site leads to the figures that the server has",
  async (tab, given) => {
    const server = await resetTab(await tab.page.context().browser().newPage(), given.served);
    const routes = new Map([["", ""]]);
    const differences = [];
    try {
      for (const route of routes.values()) {
        const [ours, theirs] = await Promise.all([read(tab, route), read(server, route)]);
        const error = ours.error ?? theirs.error;
        if (error || ours.figures !== theirs.figures)
          differences.push({ route, error, static: ours.figures, served: theirs.figures });
        for (const link of ours.links)
          if (!routes.has(kindOf(link, given.builds))) routes.set(kindOf(link, given.builds), link);
      }
    } finally {
      await server.page.close();
    }
    assert.deepEqual(differences, []);
    for (const kind of [
      "build gcc main failed",
      "build gcc main passed oldest",
      "job port",
      "compare ctest",
    ])
      assert.ok(
        [...routes.keys()].some((key) => key.startsWith(kind)),
        kind,
      );
  },
);

test("commits choose the builds, and a section opens", async ({
  page,
  open,
  click,
  firstColumn,
}) => {
  await open("compare?base=7727e28&build=7728e28&name=gcc");
  assert.match(await page.locator(".totals").innerText(), /7727e28[^]*7728e28/);
  assert.match(await page.locator("tbody").innerText(), /Test\s+9 min 44 s\s+9 min 44 s\s+0 s/);
  await click("link", "Open Build");
  const names = (await firstColumn()).map((name) => name.trim());
  assert.deepEqual(names.sort(), ["(outside sections)", "Build/Link", "Build/Lint"]);
  assert.match(await page.locator("tfoot").innerText(), /sum 2 min 40 s\s+sum 0 s/);

  await open("compare?base=1234567&build=2234567&step=target");
  await click("link", "Open core");
  assert.match(String(await firstColumn()), /^a\.o\s*,b\.o\s*$/);

  await open("compare?build=15");
  assert.equal(await page.locator(".better, .worse").count(), 0);
  assert.doesNotMatch(await page.locator("tfoot").innerText(), /sum/);
});
