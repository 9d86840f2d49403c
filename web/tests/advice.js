/** Usage: node advice.js URL... Tests advice on the builds of tests/e2e/test_show_advice.py. */
import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import { assertAccessible, launch, settled } from "./browser.js";

const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
page.setDefaultTimeout(20_000);
const complaints = [];
page.on("console", (message) => complaints.push(message.text()));
page.on("pageerror", (error) => complaints.push(error.stack));
afterEach(() => assert.deepEqual(complaints.splice(0), []));
after(() => browser.close());

async function open(base, route) {
  await page.goto(`${base}#/${route}`);
  await settled(page);
}

const text = () => page.locator("main").innerText();

for (const base of process.argv.slice(2)) {
  const kind = base.startsWith("file:") ? "static" : "served";

  test(`${kind}: a job's advice leads to the header`, async () => {
    await open(base, "job?name=gcc");
    const row = page.locator(".advice li", { hasText: "include/util.h:2" }).first();
    assert.match(await row.innerText(), /less CPU time/);
    await row.getByRole("link", { name: "Who includes it" }).click();
    await page.locator(".includers svg").waitFor();
  });

  test(`${kind}: a build with no advice says why`, async () => {
    await open(base, "build?build=3&tab=advice");
    assert.doesNotMatch(
      await page.locator(".state").innerText(),
      /There is no advice|not be loaded/,
    );
  });

  test(`${kind}: a header has an estimated history, and a picture that links on`, async () => {
    await open(base, "step?build=2&step=header&key=include/heavy.h");
    assert.match(await text(), /estimated from its compiles' times/);
    assert.match(await text(), /Touching it costs/);
    await page.locator(".includers text", { hasText: /^:2 · \d/ }).waitFor();
    await page.locator(".includers text", { hasText: /^and \d+ more$/ }).waitFor();
    if (kind === "static") await assertAccessible(page);
    await page.locator(".includers a", { hasText: "include/util.h" }).click();
    await page.getByRole("heading", { name: "include/util.h" }).waitFor();
    await page.locator(".includers a", { hasText: "reader" }).first().click();
    await page.getByText(/^1 of \d+ commands$/).waitFor();
  });

  test(`${kind}: only a server has an older build's advice`, async () => {
    await open(base, "build?build=1&tab=advice");
    assert.equal(/a server has it/.test(await text()), kind === "static");
  });
}
