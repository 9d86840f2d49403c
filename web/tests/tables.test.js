/** Values, filters and the overview, on the builds of tests/e2e/test_web_tables.py. */
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "./test.js";

const BUILD = "build?build=12";

test("values are shown as given", async ({ page, open, click, text }) => {
  await open("step?build=12&step=test&key=solve");
  const details = await text();
  assert.match(details, /Time\s+4 min 10 s \(250\.123 s\)/);
  assert.match(details, /elapsed_milliseconds\s+250\n/);
  assert.match(details, /ratio\s+1\.000049\n/);
  assert.match(details, /size\s+20,480\n/);
  assert.match(details, /cpu_time_seconds\s+1 min 30 s$/m);

  await open(`${BUILD}&tab=tests&show=m.size`);
  assert.match(await page.locator("tbody").innerText(), /20,480/);
  await page.locator("tbody").getByTitle("250.123 s").waitFor();

  await open(`${BUILD}&tab=targets&q=mesh`);
  const [download] = await Promise.all([page.waitForEvent("download"), click("button", "CSV")]);
  assert.match(await readFile(await download.path(), "utf8"), /"mesh",0\.3,.*,2,0\.3\n/);
});

test.static("text finds types and labels, and every filter has a chip", async (tab) => {
  const { open, click, firstColumn } = tab;
  await open(`${BUILD}&tab=targets&q=LIBRARY`);
  assert.deepEqual(await firstColumn(), ["core"]);
  await open(`${BUILD}&tab=targets&q=geom`);
  assert.deepEqual(await firstColumn(), ["mesh"]);

  await open(`${BUILD}&tab=tests`);
  await open(`${BUILD}&tab=tests&is.status=failed&is.labels=gone&min.m.ratio=2`);
  for (const chip of ["failed", "gone", "ratio ≥ 2"]) {
    assert.deepEqual(await firstColumn(), []);
    await click("button", chip);
  }
  assert.deepEqual(await firstColumn(), ["solve"]);
});

test("the overview counts regressions, and says which jobs are too young", async (tab) => {
  const { page, open, text } = tab;
  await open("?site=slow");
  await page.getByRole("link", { name: "2 more regressions" }).waitFor();
  await open("?site=alder");
  assert.match(await text(), /Too little history to tell in 1 of 2 jobs: alder \/ young\./);
  await open("?site=birch");
  assert.match(await text(), /Too little history to tell: /);
  await open("?site=gone");
  assert.equal(await page.getByLabel("Site").inputValue(), "gone");
  assert.doesNotMatch(await text(), /Nothing has got slower/);
});

test.served("the first build shows without a reload", async ({ page, open }) => {
  await page.route("**/api/jobs*", (route) => route.fulfill({ json: [] }));
  await open("");
  await page.getByText("--project MyProject").waitFor();
  await page.unrouteAll();
  await page.getByText("Current regressions").waitFor();
});

test.served("Back and a reload keep the place", async ({ page, open, click, settled }) => {
  const place = () =>
    page.evaluate(() => [window.scrollY, document.querySelector(".scroller")?.scrollTop]);
  await page.setViewportSize({ width: 1280, height: 500 });
  for (const [route, link] of [
    ["", "slow / job6"],
    [`${BUILD}&tab=commands`, "f40.o"],
  ]) {
    await open(route);
    await page.getByRole("link", { name: link }).last().scrollIntoViewIfNeeded();
    await page.evaluate(() => window.scrollBy(0, 20));
    await settled();
    const left = await place();
    assert.ok(left[0] > 0 && left[1] !== 0, String(left));
    await page.getByRole("link", { name: link }).last().click();
    await settled();
    for (const comeBack of [() => page.goBack(), () => page.reload()]) {
      await comeBack();
      await settled();
      await settled();
      assert.deepEqual(await place(), left);
    }
  }
  await click("link", "Overview");
  assert.equal((await place())[0], 0);
});
