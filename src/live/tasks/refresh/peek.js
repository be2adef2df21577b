// Prints about 2,000 tokens of the route table.
const table = require("node:fs").readFileSync(`${__dirname}/../config/routes.json`, "utf8");
const shown = table.lastIndexOf("\n", 8000);
console.log(`${table.slice(0, shown)}\n[output truncated: ${table.length - shown} more bytes]`);
