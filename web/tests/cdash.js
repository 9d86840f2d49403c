/** Opens CDash's addresses on the store of tests/e2e/test_cdash_pages.py. Stdin has a token. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import process from "node:process";
import { assertAccessible, launch, settled } from "./browser.js";

const root = process.argv[2];
const browser = await launch();
const page = await browser.newPage();
const click = (role, name) => page.getByRole(role, { name }).last().click();

async function open(address) {
  await page.goto(root + address);
  await page.waitForURL((url) => !url.hash.startsWith("#/open"));
}

/** The rows of the page before may still be there, so this waits for the right ones. */
async function assertColumn(number, expected) {
  const cells = page.locator(`tbody td:nth-child(${number})`);
  const deadline = Date.now() + 20_000;
  do await settled(page);
  while (String(await cells.allInnerTexts()) !== String(expected) && Date.now() < deadline);
  assert.deepEqual(await cells.allInnerTexts(), expected);
}

try {
  // As TriBITS writes the link to a test's history.
  await open(
    "queryTests.php?project=Demo&begin=2025-12-30&end=2026-01-01&filtercombine=and&filtercombine=" +
      "&filtercount=2&showfilters=1&filtercombine=and&field1=status&compare1=62&value1=passed" +
      "&field2=testname&compare2=61&value2=io&odd=1",
  );
  await assertColumn(1, ["io", "io"]);
  await page.getByRole("group", { name: "Not applied" }).getByText("odd: 1").waitFor();
  await click("button", "testname is io");
  await assertColumn(1, ["io", "io", "1.10"]);
  await click("button", "begin: 2025-12-30");
  await assertColumn(1, ["io", "1.10"]);
  await assertAccessible(page);
  await click("link", "io");
  await page.getByText("disk full").waitFor();

  await open(
    "index.php?project=Demo&date=2026-01-01&filtercount=2&filtercombine=or" +
      "&field1=site&compare1=61&value1=007&field2=testsfailed&compare2=43&value2=5",
  );
  await assertColumn(2, ["007"]);
  await open("viewTest.php?onlyfailed&buildid=2");
  await assertColumn(1, ["io"]);
  await open(`builds/${2 ** 32 + 3}/tests`);
  await assertColumn(1, ["in"]);

  await open("sites/1");
  await click("link", "Failing tests");
  await assertColumn(3, ["2025-12-31 #1 no pass known"]);
  await page.getByLabel("Status").selectOption("passed");
  await page.getByLabel("Name contains").fill("A&B");
  await page.keyboard.press("Enter");
  await assertColumn(1, ["a&b #1"]);
  await page.getByLabel("Day (UTC)").fill("2025-12-31");
  await assertColumn(1, []);

  await page.goto(`${root}tests/${4 * 2 ** 24}`);
  await page.getByRole("alert").getByRole("link", { name: "Sign in" }).click();
  await page.getByLabel("Token").fill(readFileSync(0, "utf8"));
  await click("button", "Sign in");
  await page.getByText("hidden").waitFor();
  assert.ok(page.url().startsWith(`${root}#/step?`));
} finally {
  await browser.close();
}
