/** The page of pipelines, on the runs of tests/e2e/test_pipelines.py. */
import assert from "node:assert/strict";
import { test } from "./test.js";

test("pipelines and minutes", async ({ page, open, isStatic, assertAccessible }) => {
  await open("pipelines");
  const [nightly, first] = await page.locator("tbody tr").allInnerTexts();
  assert.match(nightly, /9 min 00 s\s+unknown/);
  assert.match(first, /20 min 00 s\s+2 min 40 s\s+18 min 00 s\s+alder \/ clang/);
  if (isStatic) await assertAccessible();
  await open("pipelines?tab=minutes&is.month=2026-01");
  assert.match(await page.locator("tfoot").innerText(), /sum 4\s+sum 18\s+sum 2/);
});
