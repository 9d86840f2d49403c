/** Usage: node run.js list | chromium | firefox. The browser's side of tests/e2e/browser.py.
 * `list` prints each file's tests. Otherwise each line of input names a test to run, and each line
 * of output is its failure or null. */
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import process from "node:process";
import { createInterface } from "node:readline";
import { launch } from "./browser.js";
import { declared } from "./test.js";

const files = {};
for (const file of readdirSync(new URL(".", import.meta.url))) {
  if (!file.endsWith(".test.js")) continue;
  await import(`./${file}`);
  files[file.replace(".test.js", "")] = declared.splice(0);
}

// A new tab for each test would double their time.
const pages = new Map();

async function run(browser, { file, name, url, given }) {
  const { resetTab } = await import("./tab.js");
  if (!pages.has(url)) pages.set(url, await browser.newPage({ ignoreHTTPSErrors: true }));
  try {
    const tab = await resetTab(pages.get(url), url);
    await files[file].find((test) => test.name === name).body(tab, given);
    assert.deepEqual(tab.errors, []);
    return null;
  } catch (error) {
    return error.stack;
  }
}

if (process.argv[2] === "list") console.log(JSON.stringify(files));
else {
  const browser = await launch(process.argv[2]);
  for await (const line of createInterface({ input: process.stdin }))
    console.log(JSON.stringify(await run(browser, JSON.parse(line))));
  await browser.close();
}
