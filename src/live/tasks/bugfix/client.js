const { shouldRetry, delayMs } = require("./retry");

async function send(request, transport, sleep) {
  for (let attempt = 1; ; attempt++) {
    const response = await transport(request);
    if (!shouldRetry({ ...request, status: response.status, attempt })) return response;
    await sleep(delayMs({ attempt, retryAfter: response.headers?.["retry-after"] }));
  }
}

module.exports = { send };
