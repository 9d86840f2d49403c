/** A browser tab on the web UI at `base`, with what tests do in it. */
import assert from "node:assert/strict";
import axe from "axe-core";

const DESK = { width: 1280, height: 900 };

/** Waits until the page has a heading and nothing in it is loading. */
async function settle(page) {
  await page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done, 50)))");
  await page.locator("h1").waitFor();
  await page.locator(".loading").first().waitFor({ state: "detached" });
}

/** Dark on a phone, then light on a desk. */
async function assertAccessible(page) {
  await page.evaluate(axe.source);
  for (const [colorScheme, width] of [
    ["dark", 390],
    ["light", DESK.width],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ ...DESK, width });
    await settle(page);
    const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
    assert.deepEqual(
      violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
      [],
    );
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= window.innerWidth));
  }
}

/** Whatever is left in `errors` fails the test: console output, exceptions, other hosts. */
export async function resetTab(page, base) {
  const errors = [];
  const home = new URL(base.startsWith("file:") ? ".." : ".", base).href;
  let isLoaded = false;
  page.removeAllListeners();
  await page.unrouteAll();
  await page.context().clearCookies();
  await page.setViewportSize(DESK);
  page.setDefaultTimeout(20_000);
  page.on("console", (message) => {
    if (message.type() !== "verbose") errors.push(message.text());
  });
  page.on("pageerror", (error) => errors.push(error.stack));
  page.on("request", (request) => {
    if (!request.url().startsWith(home)) errors.push(`asked for ${request.url()}`);
  });
  return {
    page,
    base,
    errors,
    isStatic: base.startsWith("file:"),
    settled: () => settle(page),
    assertAccessible: () => assertAccessible(page),
    heading: () => page.locator("h1").innerText(),
    text: () => page.locator("main").innerText(),
    firstColumn: () => page.locator("tbody tr td:first-child").allInnerTexts(),
    async open(route) {
      const url = `${base}#/${route}`;
      // A test starts with a load, so that nothing is left of the one before.
      if (!isLoaded && page.url().startsWith(`${base}#`)) {
        await page.evaluate((url) => window.history.replaceState(null, "", url), url);
        await page.reload();
      } else await page.goto(url);
      isLoaded = true;
      await settle(page);
    },
    async click(role, name) {
      await page
        .getByRole(role, { name, exact: typeof name === "string" })
        .first()
        .click();
      await settle(page);
    },
  };
}
