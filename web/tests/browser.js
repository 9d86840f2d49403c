/** Opens the system's Chromium, which $BUILDTREND_CHROMIUM may name. */
import assert from "node:assert/strict";
import process from "node:process";
import axe from "axe-core";
import { chromium } from "playwright-core";

export const launch = () =>
  chromium.launch({ executablePath: process.env.BUILDTREND_CHROMIUM ?? "/usr/bin/chromium" });

/** Waits until the page has a heading and nothing in it is loading. */
export async function settled(page) {
  await page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done, 50)))");
  await page.locator("h1").waitFor();
  await page.locator(".loading").first().waitFor({ state: "detached" });
}

/** Dark on a phone, then light on a desk. */
export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  for (const [colorScheme, width] of [
    ["dark", 390],
    ["light", 1280],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    await settled(page);
    const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
    assert.deepEqual(
      violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
      [],
    );
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= window.innerWidth));
  }
}
