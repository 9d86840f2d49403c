/** Signing in and out behind TLS and a path prefix: see tests/e2e/test_web_tables.py. */
import assert from "node:assert/strict";
import { test } from "./test.js";

const ROUTE = "build?build=1&tab=commands&q=hidden+%25&q=a%26b";

test.served("signing in keeps the link, and signing out empties every tab", async (tab, tokens) => {
  const { page, base, open, click, errors } = tab;
  const offer = page.getByRole("alert").getByRole("link", { name: "Sign in" });
  const signIn = async (token) => {
    await page.getByLabel("Token").fill(token);
    await click("button", "Sign in");
  };

  await open(ROUTE);
  await offer.click();
  await signIn("wrong");
  assert.equal(await page.locator("main").evaluate((it) => it.offsetWidth), 440);
  await signIn(tokens.reader);
  await page.getByText("No command matches").waitFor();
  assert.equal(page.url(), `${base}#/${ROUTE}`);
  const [cookie] = await page.context().cookies();
  assert.ok(cookie.secure && cookie.httpOnly);

  const [other] = await Promise.all([
    page.waitForEvent("popup"),
    page.evaluate(() => void window.open("./#/build?build=1&tab=commands")),
  ]);
  await other.getByRole("link", { name: "hidden.o" }).waitFor();
  await page.getByRole("button", { name: "Sign out" }).click();
  await other.getByRole("alert").getByRole("link", { name: "Sign in" }).waitFor();
  assert.equal(await other.getByText("hidden.o").count(), 0);
  assert.deepEqual(await page.context().cookies(), []);
  await other.close();

  // No token mends a wrong parameter, or shows an admin more.
  await open("changes?step=nothing");
  await page.getByRole("alert").waitFor();
  assert.equal(await offer.count(), 0);
  await click("link", "Sign in");
  await signIn(tokens.admin);
  await open("build?build=99");
  await page.getByRole("alert").waitFor();
  assert.equal(await offer.count(), 0);
  assert.deepEqual(
    errors.splice(0).filter((text) => !/status of 40[014]/.test(text)),
    [],
  );
});
