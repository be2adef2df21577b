const { equal } = require("node:assert/strict");
const { shouldRetry, delayMs } = require("./workspace/src/retry");

equal(typeof require("./workspace/src/client").send, "function", "the client is kept");
for (let status = 100; status < 600; status++) {
  const retried = [__STATUSES__].includes(status);
  equal(shouldRetry({ method: "GET", status, attempt: 1 }), retried, `status ${status}`);
}
for (let attempt = 1; attempt < 12; attempt++) {
  const retried = shouldRetry({ method: "GET", status: 503, attempt });
  equal(retried, attempt < __ATTEMPTS__, `attempt ${attempt}`);
  equal(delayMs({ attempt }), Math.min(__BASE__ * 2 ** (attempt - 1), __CAP__), `wait ${attempt}`);
}
for (const method of ["GET", "HEAD", "OPTIONS", "PUT", "DELETE", "get", "Delete"]) {
  equal(shouldRetry({ method, status: 503, attempt: 1 }), true, method);
}
for (const method of ["POST", "PATCH", "post"]) {
  for (const idempotencyKey of [undefined, "", "k1"]) {
    const retried = shouldRetry({ method, status: 503, attempt: 1, idempotencyKey });
    equal(retried, idempotencyKey === "k1", `${method} with the key ${idempotencyKey}`);
  }
}
const waits = { 0: 0, 1: 1000, 3600: __CAP__, "-1": __BASE__, "1s": __BASE__, "": __BASE__ };
for (const [retryAfter, wait] of Object.entries(waits)) {
  equal(delayMs({ attempt: 1, retryAfter }), wait, `Retry-After "${retryAfter}"`);
}
