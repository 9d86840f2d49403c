import js from "@eslint/js";
import typescript from "typescript-eslint";

// Scripts for Node also hold functions that they hand to the browser.
const names = "URL console document fetch performance process requestAnimationFrame window";
const globals = Object.fromEntries(names.split(" ").map((name) => [name, "readonly"]));

export default [
  js.configs.recommended,
  ...typescript.configs.strict,
  { files: ["**/*.js"], languageOptions: { globals } },
];
