/** A walk for other browsers and databases, on the builds of tests/e2e/test_web_tables.py. */
import assert from "node:assert/strict";
import { test } from "./test.js";

test("the main pages", async ({ page, open, text, firstColumn }) => {
  for (const [route, expected, drawn] of [
    ["", /3 more regressions/],
    [
      "job?project=default&site=slow&name=job0",
      /Time over commits.*3 min 20 s/s,
      "canvas, .chart svg",
    ],
    ["changes", /1 min 40 s → 3 min 20 s/],
    ["compare?build=12&step=command", /f299\.o|302 commands/],
    ["build?build=12", /Timeline/, "canvas"],
    ["step?build=12&step=test&key=solve", /1\.000049/, "canvas, .chart svg"],
    ["build?build=12&tab=commands&q=geometry", /2 of 302 commands/],
  ]) {
    await open(route);
    assert.match(await text(), expected);
    assert.equal(await page.locator(".state.error").count(), 0, route);
    if (drawn) await page.locator(drawn).first().waitFor();
  }
  assert.deepEqual(await firstColumn(), ["b.o", "a.o"]);
});
