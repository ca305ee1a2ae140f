// Paths are from the root of the repository, where `npm run lint` starts ESLint.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["tests/browser/*.js"], languageOptions: { globals: globals.node } },
  {
    files: ["src/report/html/*.js", "tests/browser/report.test.js"],
    languageOptions: { globals: globals.browser },
  },
];
