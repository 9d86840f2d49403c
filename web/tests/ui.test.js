/** The pages of the UI, on the builds of tests/e2e/test_web.py. */
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "./test.js";

const MARKUP = "<img src=x onerror=alert(1)>";
const JOB = "job?project=default&site=ci&name=gcc";
const [NEWEST, MIXED, CACHED] = [16, 17, 21];

const PAGES = [
  ["", /Current regressions/],
  [JOB, /Time over commits/],
  [`build?build=${NEWEST}`, /Timeline/],
  [`build?build=${NEWEST}&tab=commands`, /30 commands/],
  [`build?build=${MIXED}&tab=diagnostics&q=header`, /no such header/],
  [`step?build=${NEWEST}&step=command&key=t2/f1.o`, /cc -O2/],
  [`compare?build=${NEWEST}`, /30 commands/],
  ["changes", /t2\/f1\.cpp/],
];

for (const [route, expected] of PAGES) {
  test(`#/${route} is accessible, light on a desk and dark on a phone`, async ({
    open,
    text,
    assertAccessible,
  }) => {
    await open(route);
    assert.match(await text(), expected);
    await assertAccessible();
  });
}

test("the file behind a regression is one click from the overview, and Back returns", async ({
  page,
  open,
  click,
  settled,
  heading,
}) => {
  await open("");
  await click("link", "t2/f1.o");
  assert.equal(await heading(), "t2/f1.o");
  await page.goBack();
  await settled();
  assert.equal(await heading(), "Overview");
});

test("a point of the chart opens its build, and two open their comparison", async ({
  page,
  isStatic,
  open,
  settled,
}) => {
  const at = async (x) => {
    await page.locator(".chart").click({ position: { x, y: 200 } });
    await settled();
  };
  await open(JOB);
  await at(1140);
  assert.match(page.url(), new RegExp(`#/build\\?build=${NEWEST}$`));
  if (isStatic) return;
  await open(`${JOB}&pick=first`);
  await at(1140);
  await at(1070);
  assert.match(page.url(), new RegExp(`#/compare\\?base=${NEWEST - 1}&build=${NEWEST}$`));
});

test("a card gives its basis, and its comparison has a cause and a sentence", async ({
  page,
  open,
  click,
}) => {
  await open(JOB);
  const card = await page.locator(".findings li").first().innerText();
  const [, delta] = /^\+(.*)\n/.exec(card);
  assert.ok(card.includes(`takes ${delta} longer`), card);
  assert.match(card, /code inferred/);
  await click("link", "Compare");
  assert.match(await page.locator(".totals").innerText(), /code inferred/);
  assert.equal(await page.locator(".card p code").first().innerText(), "t2/f1.cpp");
});

test("one row for each step is a choice away", async ({ page, open, click, heading }) => {
  await open("changes?step=command");
  assert.equal(await page.locator(".findings li").count(), 1);
  await click("link", "History");
  assert.equal(await heading(), "t2/f1.o");
  assert.equal(await page.locator(".findings li").count(), 1);
});

test.static("a static site makes up no comparison", async ({ page, open }) => {
  await open(`compare?base=2&build=${NEWEST}`);
  await page.getByRole("alert").getByText("a server has them all").waitFor();
});

test.served("too little history is not called no change", async ({ page, open }) => {
  await open("changes?name=mixed");
  await page.getByText("Too little history").waitFor();
});

test("evidence is on the pages of the job, the build and the command", async ({
  page,
  isStatic,
  open,
  firstColumn,
}) => {
  await open("job?project=default&site=desk&name=cached");
  await page.getByRole("img", { name: "Cache hit rate over commits" }).waitFor();
  await open(`build?build=${CACHED}&tab=inputs`);
  assert.match(await page.locator(".evidence").innerText(), /gcc.* cores?.*Cache hit rate 100%/);
  assert.ok((await firstColumn()).includes("answer.h"));
  await open(`step?build=${CACHED}&step=command&key=answer.o`);
  assert.match(await page.locator("dl.pairs").innerText(), /Page faults\s+\d.*cache\s+hit/s);
  if (!isStatic) assert.ok((await firstColumn()).includes("answer.h"));
});

test("libraries without a label, by compile time, take three clicks and survive a reload", async ({
  page,
  open,
  click,
  settled,
  firstColumn,
}) => {
  await open(`build?build=${MIXED}&tab=targets`);
  await click("button", "library");
  await click("button", "Without test");
  await click("button", "Compile time");
  await page.reload();
  await settled();
  assert.deepEqual(await firstColumn(), ["slow", "=quick"]);
  assert.match(await page.locator("tfoot").innerText(), /2 of 4 targets/);

  const [download] = await Promise.all([page.waitForEvent("download"), click("button", "CSV")]);
  const lines = (await readFile(await download.path(), "utf8")).trim().split("\n");
  assert.equal(lines.length, 3);
  assert.match(lines[2], /^"?'=quick/);
});

test("text and ranges filter a table", async ({ page, open, firstColumn }) => {
  await open(`build?build=${NEWEST}&tab=commands&min.seconds=0.5 min`);
  assert.deepEqual(await firstColumn(), ["t2/f1.o"]);
  await page.getByRole("searchbox").fill("absent");
  await page.getByText("No command matches these filters.").waitFor();
});

test.served(
  "a range takes amounts as they are shown, and stays open when it is emptied",
  async ({ page, open, settled, firstColumn }) => {
    const memory = "m.AfterHostMemoryUsed";
    await open(`build?build=${MIXED}&tab=commands&show=${memory}&min.${memory}=1.5 GiB`);
    assert.deepEqual(await firstColumn(), ["b.o"]);
    await page.getByLabel("Least AfterHostMemoryUsed").fill("");
    await page.getByLabel("Most Time").fill("0 min 6 s");
    await settled();
    assert.deepEqual(await firstColumn(), ["c.o", "a.o"]);
  },
);

test.served(
  "a target's commands are its own, not those of similar names",
  async ({ page, open, click, firstColumn }) => {
    await open(`step?build=${MIXED}&step=target&key=slow`);
    await click("link", "Its commands");
    assert.deepEqual(await firstColumn(), ["b.o"]);
    await page.getByRole("button", { name: "slow", pressed: true }).waitFor();
  },
);

test.served(
  "every warning can be reached, and errors come first",
  async ({ page, open, click, settled }) => {
    const entries = page.locator(".entries li");
    await open(`build?build=${MIXED}&tab=diagnostics`);
    assert.match(await entries.first().innerText(), /^error/);
    for (let i = 0; i < 3; i++) await click("button", "Show more");
    assert.equal(await entries.count(), 602);
    await page.getByRole("searchbox").fill("unused 599");
    await settled();
    assert.equal(await entries.count(), 1);
  },
);

test.served(
  "the timeline zooms by a drag that ends past its edge, and by its buttons",
  async ({ page, open, click, settled, heading }) => {
    const stretch = () => /from=([\d.]+)&to=([\d.]+)/.exec(page.url())?.slice(1).map(Math.round);
    const lane = { position: { x: 5, y: 30 } };
    await open(`build?build=${MIXED}`);
    const canvas = page.locator(".timeline canvas");
    const { x, y, width } = await canvas.boundingBox();
    await canvas.click({ ...lane, button: "right" });
    await page.mouse.move(x + width / 3, y + 30);
    await page.mouse.down();
    await page.mouse.move(x + width + 10, y + 30);
    await page.mouse.up();
    await settled();
    assert.deepEqual(stretch(), [3, 9]);
    await click("button", "Earlier");
    await click("button", "Zoom in");
    assert.deepEqual(stretch(), [3, 6]);
    await click("button", "Zoom out");
    await click("button", "Show all");
    assert.equal(stretch(), undefined);
    await canvas.click(lane);
    await settled();
    assert.equal(await heading(), "a.o");
  },
);

test.served(
  "a failed test is one click from its build, with its image and its file",
  async ({ page, open, click, firstColumn }) => {
    await open(`build?build=${MIXED}`);
    await click("link", "1 test failed");
    assert.deepEqual(await firstColumn(), ["render"]);
    await click("link", "render");
    await page.waitForFunction(() => document.querySelector("main img")?.naturalWidth === 1);

    await open(`build?build=${MIXED}&tab=files`);
    const [download] = await Promise.all([page.waitForEvent("download"), click("link", /log/)]);
    assert.equal(await readFile(await download.path(), "utf8"), "attached");
  },
);

test.served("a comparison by size shows no times", async ({ page, open }) => {
  await open(`compare?build=${NEWEST}&metric=size`);
  assert.doesNotMatch(await page.locator(".totals").innerText(), /\d m?s\b/);
  await page.locator("main").getByRole("link", { name: "ci / gcc" }).first().waitFor();
});

test("a measurement may have any name", async ({ page, open }) => {
  await open(`step?build=${MIXED}&step=test&key=${encodeURIComponent(MARKUP)}&metric=__proto__`);
  const details = await page.locator("dl.pairs").innerText();
  assert.match(details, /__proto__\s+4,?242/);
  assert.match(details, /it's \\ odd\s+7/);
  assert.equal(await page.locator("main option:checked").innerText(), "__proto__");
});

test("tests of one name in two folders each have a page", async ({
  page,
  open,
  click,
  heading,
}) => {
  for (const folder of ["./a", "./b"]) {
    await open(`build?build=${MIXED}&tab=tests`);
    await click("link", `twice (${folder})`);
    assert.equal(await heading(), `twice (${folder})`);
    assert.equal(await page.locator("main pre").innerText(), `in ${folder}`);
  }
});

test("markup in names stays text", async ({ page, open, click, heading, text }) => {
  await open(`build?build=${MIXED}&tab=tests`);
  await click("link", MARKUP);
  assert.equal(await heading(), MARKUP);
  assert.equal(await page.locator("main img").count(), 0);
  await open(`build?build=${MIXED}&tab=diagnostics`);
  assert.ok((await text()).includes(MARKUP));
  assert.equal(await page.locator("main img").count(), 0);
});

test("a band can be hidden, and a section opened into its children", async ({
  page,
  open,
  click,
}) => {
  await open("job?project=default&site=alder&name=gcc");
  await click("button", "Open Build");
  await click("button", /^Liaison é/);
  await page.reload();
  await page.getByRole("button", { name: /^Liaison é/, pressed: false }).waitFor();
});

test.served("a failure says so, and can be tried again", async ({ page, errors, open, click }) => {
  await page.route(
    "**/api/jobs*",
    (route) => route.fulfill({ status: 503, json: { error: "the store is busy" } }),
    { times: 1 },
  );
  await open("");
  await page.getByRole("alert").getByText("the store is busy").waitFor();
  await click("button", "Try again");
  await page.getByText("Current regressions").waitFor();
  assert.match(errors.pop(), /503/);
});

test.served("with no jobs, it shows what to paste", async ({ page, base, open }) => {
  await page.route(/\/api\/(jobs|changes)/, (route) => route.fulfill({ json: [] }));
  await page.route("**/api/session", (route) => route.fulfill({ json: { signed_in: true } }));
  await open("");
  await page.getByText(`set(CTEST_SUBMIT_URL "${base}submit.php`).waitFor();
  await page.getByRole("button", { name: "Sign out" }).waitFor();
});
