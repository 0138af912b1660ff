const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
    js.configs.recommended,
    {
        languageOptions: { ecmaVersion: 2022, sourceType: "module", globals: globals.browser },
        rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" },
    },
];
