/** Usage: node speed.js URL. Prints, as JSON, the milliseconds that build 1 takes: see bench/web.py. */
import { launch } from "./browser.js";

const browser = await launch();

async function load(route, selector) {
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  await page.goto(`${process.argv[2]}#/${route}`, { waitUntil: "commit" });
  const shown = (wanted) => document.querySelector(wanted) && performance.now();
  return [page, await (await page.waitForFunction(shown, selector)).jsonValue()];
}

async function type(text) {
  const input = document.querySelector("input[type=search]");
  const start = performance.now();
  input.value = text;
  input.dispatchEvent(new window.Event("input"));
  await new Promise((done) => requestAnimationFrame(() => window.setTimeout(done)));
  return performance.now() - start;
}

const [summaryPage, summary] = await load("build?build=1", "canvas");
await summaryPage.close();
const [page, table] = await load("build?build=1&tab=commands", "tbody a");
const filters = [];
for (const text of ["k", "ke", "ker", "kern", "mesh"])
  filters.push(await page.evaluate(type, text));
console.log(JSON.stringify({ summary, table, filter: Math.max(...filters) }));
await browser.close();
