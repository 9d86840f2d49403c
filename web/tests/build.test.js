/** The Build and Step pages, on what real CTest and GCC made in tests/e2e/test_web_build.py. */
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "./test.js";

const errorsOf = (page) => page.locator("section", { hasText: /^Errors/ }).innerText();

test.served("failed tests show in the status, and each opens its own run", async (tab, ids) => {
  const { page, open, click } = tab;
  await open("");
  assert.equal(await page.locator(".jobs .is-passed").count(), 1);
  await click("link", "desk / tested");
  assert.equal(await page.locator("main .is-passed").count(), 0);
  await click("link", "2 tests failed");
  assert.equal(await page.locator(".heading .is-passed").count(), 0);
  await click("link", "same");
  assert.equal(await page.locator(".heading .badge").innerText(), "failed");
  assert.equal(await page.locator("main pre").last().innerText(), "first\n");
  await click("link", "Run 2: passed");
  assert.equal(await page.locator("main pre").last().innerText(), "second\n");
  assert.equal(await page.getByRole("link", { name: "r.json" }).count(), 0);
  await open(`step?build=${ids.tested}&step=test&key=same`);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "r.json" }).click(),
  ]);
  assert.equal(download.suggestedFilename(), "r.json");
  assert.equal(await readFile(await download.path(), "utf8"), '{"a": 1}\n');
});

test.served("output is plain text, and an SVG is shown but never run", async (tab, ids) => {
  const { page, open } = tab;
  await open(`step?build=${ids.tested}&step=test&key=colour`);
  assert.match(await page.locator("main pre").last().innerText(), /^red <b>link<\/b>\n/);
  const image = page.getByRole("img", { name: "plot" });
  assert.equal(await image.evaluate((img) => img.decode().then(() => img.naturalWidth)), 40);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "plot" }).click(),
  ]);
  assert.equal(download.suggestedFilename(), "plot.svg");
  assert.equal(await page.evaluate(() => window.localStorage.getItem("ran")), null);
});

test("a failed configure and a failed compile show their errors", async (tab, ids) => {
  const { page, open, click, text } = tab;
  await open(`build?build=${ids.unconfigured}`);
  assert.match(await errorsOf(page), /CMakeLists.txt:\d+[^]*no such library/);
  await click("link", "Errors and warnings");
  assert.match(await text(), /no such library/);
  for (const [file, own, other] of [
    ["a.c", /in_source/, /in_header/],
    ["b.c", /in_header/, /in_source/],
  ]) {
    await open(`step?build=${ids.broken}&step=command&key=CMakeFiles/app.dir/${file}.o`);
    assert.equal(await page.locator(".heading .badge").innerText(), "failed");
    assert.match(await errorsOf(page), own);
    assert.doesNotMatch(await errorsOf(page), other);
  }
});

test.served("the treemap opens its gathered tile", async ({ page, open, settled, text }, ids) => {
  // The chart is drawn some time after the page, and nothing tells when.
  async function clickLastTile() {
    const chart = page.getByRole("img", { name: /^A treemap/ });
    const { width, height } = await chart.boundingBox();
    const from = page.url();
    for (let tries = 0; tries < 10 && page.url() === from; tries++) {
      await chart.click({ position: { x: width - 15, y: height - 15 } });
      await settled();
    }
  }
  await open(`build?build=${ids.wide}&in=(no label)&in=lib`);
  await clickLastTile();
  assert.match(await text(), /without the 60 largest/);
  await page.reload();
  await clickLastTile();
  assert.match(page.url(), /step=command&key=small/);
});
