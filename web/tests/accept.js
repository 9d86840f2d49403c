/** Accepts the one regression of the server at URL and undoes that: node accept.js URL READ WRITE */
import assert from "node:assert/strict";
import process from "node:process";
import { launch, settled } from "./browser.js";

const [url, readToken, writeToken] = process.argv.slice(2);
const NOTE = "<b>wanted</b>";
const browser = await launch();
const page = await (await browser.newContext({ bypassCSP: true })).newPage();
const button = (name) => page.getByRole("button", { name, exact: true });

async function open(token) {
  if (token) await page.request.post(`${url}/api/session`, { data: { token } });
  await page.goto("about:blank");
  await page.goto(`${url}/#/changes`);
  await settled(page);
  await page.locator(".findings li").waitFor();
}

for (const token of [undefined, readToken]) {
  await open(token);
  assert.equal(await page.locator(".accept").count(), 0);
}

await open(writeToken);
await button("Accept…").click();
await page.getByLabel("Why it is intended").fill(NOTE);
await page.getByLabel("Your token").fill("wrong");
await button("Accept").click();
await page.getByText("the token is unknown").waitFor();
await page.getByLabel("Your token").fill(writeToken);
await button("Accept").click();
await page.getByText(NOTE).waitFor();

await page.getByRole("link", { name: "Overview" }).click();
await page.getByText("Nothing has got slower.").waitFor();
await page.getByRole("link", { name: "Changes", exact: true }).click();
await button("Undo acceptance").click();
await button("Accept…").waitFor();
assert.equal(await page.getByText(NOTE).count(), 0);
await browser.close();
