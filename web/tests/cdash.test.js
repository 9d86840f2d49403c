/** CDash's addresses, on the store of tests/e2e/test_cdash_pages.py. */
import assert from "node:assert/strict";
import { test } from "./test.js";

function following({ page, base, settled }) {
  return {
    async follow(address) {
      await page.goto(base + address);
      await page.waitForURL((url) => !url.hash.startsWith("#/open"));
    },
    async assertColumn(number, expected) {
      await settled();
      const cells = page.locator(`tbody td:nth-child(${number})`);
      assert.deepEqual(await cells.allInnerTexts(), expected);
    },
    click: (role, name) => page.getByRole(role, { name }).last().click(),
  };
}

test.served("a test's history, as TriBITS links to it, has filters to clear", async (tab) => {
  const { follow, assertColumn, click } = following(tab);
  await follow(
    "queryTests.php?project=Demo&begin=2025-12-30&end=2026-01-01&filtercombine=and&filtercombine=" +
      "&filtercount=2&showfilters=1&filtercombine=and&field1=status&compare1=62&value1=passed" +
      "&field2=testname&compare2=61&value2=io&odd=1",
  );
  await assertColumn(1, ["io", "io"]);
  await tab.page.getByRole("group", { name: "Not applied" }).getByText("odd: 1").waitFor();
  await click("button", "testname is io");
  await assertColumn(1, ["io", "io", "1.10"]);
  await click("button", "begin: 2025-12-30");
  await assertColumn(1, ["io", "1.10"]);
  await tab.assertAccessible();
  await click("link", "io");
  await tab.page.getByText("disk full").waitFor();
});

test.served("a day's builds and a build's tests keep their filters", async (tab) => {
  const { follow, assertColumn } = following(tab);
  await follow(
    "index.php?project=Demo&date=2026-01-01&filtercount=2&filtercombine=or" +
      "&field1=site&compare1=61&value1=007&field2=testsfailed&compare2=43&value2=5",
  );
  await assertColumn(2, ["007"]);
  await follow("viewTest.php?onlyfailed&buildid=2");
  await assertColumn(1, ["io"]);
  await follow(`builds/${2 ** 32 + 3}/tests`);
  await assertColumn(1, ["in"]);
});

test.served("a site's tests are filtered by status, name and day", async (tab) => {
  const { follow, assertColumn, click } = following(tab);
  const { page } = tab;
  await follow("sites/1");
  await click("link", "Failing tests");
  await assertColumn(3, ["2025-12-31 #1 no pass known"]);
  await page.getByLabel("Status").selectOption("passed");
  await page.getByLabel("Name contains").fill("A&B");
  await page.keyboard.press("Enter");
  await assertColumn(1, ["a&b #1"]);
  await page.getByLabel("Day (UTC)").fill("2025-12-31");
  await assertColumn(1, []);
});

test.served("a private test opens after signing in", async ({ page, base, errors }, { token }) => {
  await page.goto(`${base}tests/${4 * 2 ** 24}`);
  await page.getByRole("alert").getByRole("link", { name: "Sign in" }).click();
  await page.getByLabel("Token").fill(token);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByText("hidden").waitFor();
  assert.ok(page.url().startsWith(`${base}#/step?`));
  assert.match(errors.shift(), /404/);
});
