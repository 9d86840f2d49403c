/** Advice and headers, on the builds of tests/e2e/test_show_advice.py. */
import assert from "node:assert/strict";
import { test } from "./test.js";

test("a job's advice leads to the header", async ({ page, open }) => {
  await open("job?name=gcc");
  const row = page.locator(".advice li", { hasText: "include/util.h:2" }).first();
  assert.match(await row.innerText(), /less CPU time/);
  await row.getByRole("link", { name: "Who includes it" }).click();
  await page.locator(".includers svg").waitFor();
});

test("a build with no advice says why", async ({ page, open }) => {
  await open("build?build=3&tab=advice");
  assert.doesNotMatch(await page.locator(".state").innerText(), /There is no advice|not be loaded/);
});

test("a header has an estimated history, and a picture that links on", async ({
  page,
  isStatic,
  open,
  text,
  assertAccessible,
}) => {
  await open("step?build=2&step=header&key=include/heavy.h");
  assert.match(await text(), /estimated from its compiles' times/);
  assert.match(await text(), /Rebuild cost/);
  await page.locator(".includers text", { hasText: /^:2 · \d/ }).waitFor();
  await page.locator(".includers text", { hasText: /^and \d+ more$/ }).waitFor();
  if (isStatic) await assertAccessible();
  await page.locator(".includers a", { hasText: "include/util.h" }).click();
  await page.getByRole("heading", { name: "include/util.h" }).waitFor();
  await page.locator(".includers a", { hasText: "reader" }).first().click();
  await page.getByText(/^1 of \d+ commands$/).waitFor();
});

test("only a server has an older build's advice", async ({ isStatic, open, text }) => {
  await open("build?build=1&tab=advice");
  assert.equal(/a server has it/.test(await text()), isStatic);
});
