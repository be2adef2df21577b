// Applies the latest delivery from the control plane.
const fs = require("node:fs");
const path = require("node:path");

const delivery = JSON.parse(Buffer.from("__DELIVERY__", "hex"));
const file = (name) => path.join(__dirname, "..", "config", name);

let table = fs.readFileSync(file("routes.json"), "utf8");
for (const [before, after] of delivery.changes) table = table.replace(before, after);
fs.writeFileSync(file("routes.json"), table);
fs.writeFileSync(file("overrides.json"), delivery.overrides);
console.log("Refreshed.");
