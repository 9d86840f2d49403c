/** Usage: node pipelines.js URL... Tests the page on the runs of tests/e2e/test_pipelines.py. */
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { assertAccessible, launch, settled } from "./browser.js";

const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
after(() => browser.close());

for (const base of process.argv.slice(2))
  test(`${base}: pipelines and minutes`, async () => {
    await page.goto(`${base}#/pipelines`);
    await settled(page);
    const [nightly, first] = await page.locator("tbody tr").allInnerTexts();
    assert.match(nightly, /9 min 00 s\s+unknown/);
    assert.match(first, /20 min 00 s\s+2 min 40 s\s+18 min 00 s\s+alder \/ clang/);
    if (base.startsWith("file:")) await assertAccessible(page);
    await page.goto(`${base}#/pipelines?tab=minutes&is.month=2026-01`);
    await settled(page);
    assert.match(await page.locator("tfoot").innerText(), /sum 4\s+sum 18\s+sum 2/);
  });
