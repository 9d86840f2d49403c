/** Accepting the one regression of tests/e2e/test_accept.py. */
import assert from "node:assert/strict";
import { test } from "./test.js";

const NOTE = "<b>wanted</b>";

test.served("only a writer can accept a regression, and undo that", async (tab, tokens) => {
  const { page, base, click, errors } = tab;

  async function openAs(token) {
    if (token) await page.request.post(`${base}api/session`, { data: { token } });
    await page.goto("about:blank");
    await tab.open("changes");
    await page.locator(".findings li").waitFor();
  }

  for (const token of [undefined, tokens.read]) {
    await openAs(token);
    assert.equal(await page.locator(".accept").count(), 0);
  }

  await openAs(tokens.write);
  await click("button", "Accept…");
  await page.getByLabel("Why it is intended").fill(NOTE);
  await page.getByLabel("Your token").fill("wrong");
  await click("button", "Accept");
  await page.getByText("the token is unknown").waitFor();
  assert.match(errors.shift(), /401/);
  await page.getByLabel("Your token").fill(tokens.write);
  await click("button", "Accept");
  await page.getByText(NOTE).waitFor();

  await click("link", "Overview");
  await page.getByText("Nothing has got slower.").waitFor();
  await click("link", "Changes");
  await click("button", "Undo acceptance");
  await page.getByRole("button", { name: "Accept…" }).waitFor();
  assert.equal(await page.getByText(NOTE).count(), 0);
});
