import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
  { files: ["**/sw.js"], languageOptions: { globals: globals.serviceworker } },
  {
    files: ["**/static/{state,net}/**"],
    rules: {
      "no-restricted-imports": [
        "error",
        {
          patterns: [
            { group: ["**/ui/**", "**/lazy/**"], message: "State stays apart from the DOM." },
          ],
        },
      ],
    },
  },
];
