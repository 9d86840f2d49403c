/** A job's page and a step's history, on the builds of tests/e2e/test_web_job.py. */
import assert from "node:assert/strict";
import { test } from "./test.js";

const job = (name, site = "alder") => `job?project=default&site=${site}&name=${name}`;
const chartLabel = (page) => page.locator(".chart").first().getAttribute("aria-label");

/** The share of the chart's height that the first two bands fill, at each of `count` commits. */
const heights = (page, count) =>
  page
    .locator(".chart canvas")
    .first()
    .evaluate((canvas, count) => {
      const { width, height } = canvas;
      const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
      const isBand = (at) => ["85,72,168", "136,204,238"].includes(String(data.slice(at, at + 3)));
      const columns = Array.from({ length: width }, (_, x) => {
        let filled = 0;
        for (let y = 0; y < height - 48; y++) filled += isBand(4 * (y * width + x));
        return filled;
      });
      const [first, last] = [columns.findIndex(Boolean), columns.findLastIndex(Boolean)];
      const middle = (i) => Math.round(first + ((last - first) * (i + 0.5)) / count);
      return Array.from({ length: count }, (_, i) =>
        (columns[middle(i)] / Math.max(...columns)).toFixed(1),
      );
    }, count);

/** The amounts that charts write on their axes once `act` has run, from `zero` on. */
async function ticksDuring(page, zero, act) {
  await page.evaluate(() => {
    const { prototype } = window.CanvasRenderingContext2D;
    const { fillText } = prototype;
    window.written = new Set();
    prototype.fillText = function (text, ...place) {
      window.written.add(text);
      fillText.call(this, text, ...place);
    };
  });
  await act();
  await page.waitForFunction((zero) => window.written.has(zero), zero);
  const written = await page.evaluate(() => [...window.written]);
  return written.slice(written.indexOf(zero)).filter((text) => /^[\d.]+ /.test(text));
}

test("what is absent is a gap, and a failed re-run is listed", async ({ page, open, text }) => {
  await open(job("gaps"));
  assert.equal(String(await heights(page, 8)), "1.0,1.0,0.7,1.0,0.0,1.0,1.0,1.0");
  assert.match(await text(), /The last run failed.*1 build recorded no total.*9 builds/s);
  assert.match(await page.locator("tbody tr").first().innerText(), /failed/);
  await open(job("untimed"));
  assert.match(await text(), /No build has recorded a total time.*Too little history/s);
  await open("changes?site=alder&step=test");
  assert.match(await text(), /Too little history to tell in \d of \d jobs: .*untimed/);
});

test.static("a failing job says so, and a mark goes with its band", async (tab) => {
  const { page, open, click, text } = tab;
  await open(job("broken"));
  assert.match(await text(), /The last 8 commits failed/);
  assert.match(await page.getByRole("link", { name: "Job log" }).getAttribute("href"), /jobs\/9$/);
  assert.match(await chartLabel(page), /marked: \+5 min 00 s/);
  await click("button", /^Test/);
  assert.match(await chartLabel(page), /marked: [a-z]/);
  await click("button", /^Build \d/);
  assert.doesNotMatch(await chartLabel(page), /marked/);
});

test.served("links keep the branch and the group", async (tab, builds) => {
  const { page, open, click, text, errors } = tab;
  const heading = () => page.locator(".heading").innerText();
  await open(job("topic"));
  assert.match(await heading(), /fix/);
  await open(`step?build=${builds.fix}&step=section&key=Build`);
  await click("link", "alder / topic");
  assert.match(page.url(), /group=\w+&branch=fix/);
  await open(job("suite", "fast"));
  assert.match(await heading(), /Nightly/);
  await open(`${job("broken")}&branch=gone`);
  assert.match(await text(), /Branch.*no builds on this branch/s);
  assert.match(errors.pop(), /404/);
});

test("a test's history has its failure, and a point opens its own site", async (tab, builds) => {
  const { page, open, settled, text } = tab;
  async function clickAt(y) {
    await page.locator(".chart").click({ position: { x: 600, y } });
    await settled();
    return Number(/build=(\d+)/.exec(page.url())[1]);
  }
  await open(`step?build=${builds.fast}&step=test&key=solve`);
  assert.match(await text(), /fast \/ suite\s+✕ failed at 1 commit/);
  assert.equal(await clickAt(100), builds.slow);
  assert.equal(await clickAt(35), builds.fast);
});

test.served("the most memory leads to its history, and ticks are round", async (tab, builds) => {
  const { page, open } = tab;
  await open(`build?build=${builds.measured}`);
  const most = page.locator(".card", { hasText: "Most memory" }).getByRole("link").first();
  assert.match(String(await ticksDuring(page, "0 B", () => most.click())), /^0 B(,\d+ MiB)+$/);
  await page.getByRole("img", { name: /memory over commits/i }).waitFor();
  const times = await ticksDuring(page, "0 s", () => open(job("gaps")));
  assert.equal(String(times), "0 s,5 min,10 min,15 min,20 min");
});
