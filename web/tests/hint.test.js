/** Copies the empty overview's commands for tests/e2e/test_web_build.py, which follows them. */
import { writeFile } from "node:fs/promises";
import { test } from "./test.js";

test.served("the overview's hint gives commands and targets", async ({ page, open }, { copy }) => {
  await open("");
  await writeFile(copy, JSON.stringify(await page.locator("main pre").allInnerTexts()));
});
