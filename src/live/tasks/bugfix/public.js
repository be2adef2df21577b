const assert = require("node:assert/strict");
const { test } = require("node:test");
const { shouldRetry, delayMs } = require("../src/retry");

for (const method of ["GET", "HEAD", "PUT", "DELETE"]) {
  for (const status of [200, 301, 400, 404, 408, 425, 429, 500, 501, 502, 503, 504]) {
    test(`${method} after a first ${status}`, () => {
      assert.equal(shouldRetry({ method, status, attempt: 1 }), [__STATUSES__].includes(status));
    });
  }
}

test("a plain POST is not retried", () => {
  assert.equal(shouldRetry({ method: "POST", status: 503, attempt: 1 }), false);
});

test("the wait doubles", () => {
  assert.deepEqual([1, 2].map((attempt) => delayMs({ attempt })), [__BASE__, 2 * __BASE__]);
});

test("Retry-After is in seconds", () => {
  assert.equal(delayMs({ attempt: 1, retryAfter: "1" }), 1000);
});
