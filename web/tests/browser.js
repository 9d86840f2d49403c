/** Opens the system's Chromium, which $BUILDTREND_CHROMIUM may name. */
import process from "node:process";
import { chromium } from "playwright-core";

export const launch = () =>
  chromium.launch({ executablePath: process.env.BUILDTREND_CHROMIUM ?? "/usr/bin/chromium" });

/** Waits until the page has a heading and nothing in it is loading. */
export async function settled(page) {
  await page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done, 50)))");
  await page.locator("h1").waitFor();
  await page.locator(".loading").first().waitFor({ state: "detached" });
}
