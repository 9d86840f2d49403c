/** Declares the tests of a `*.test.js` file. Each gets a tab from tab.js, and pytest runs it on
 * the served UI and on the static site: see tests/e2e/browser.py. */
export const declared = [];

const on =
  (...modes) =>
  (name, body) =>
    declared.push({ name, modes, body });

export const test = Object.assign(on("served", "static"), {
  served: on("served"),
  static: on("static"),
});
