// For the tests that `token-harness e2e new` writes. Their names keep other test runners away.
export default {
  testMatch: "*.e2e.mjs",
  outputDir: "../.token-harness/local/e2e",
  reporter: "line",
  use: {
    headless: !process.env.TOKEN_HARNESS_HEADED,
    launchOptions: { executablePath: process.env.TOKEN_HARNESS_BROWSER },
  },
};
