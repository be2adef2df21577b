const MAX_ATTEMPTS = __ATTEMPTS__;
const BASE_DELAY_MS = __BASE__;

function shouldRetry({ method, status, attempt }) {
  if (method === "POST") return false;
  return status >= 500 && attempt <= MAX_ATTEMPTS;
}

function delayMs({ attempt, retryAfter }) {
  return parseInt(retryAfter, 10) || BASE_DELAY_MS * 2 ** attempt;
}

module.exports = { shouldRetry, delayMs };
