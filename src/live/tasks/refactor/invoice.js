const { subtotal } = require("./cart");
const { tax } = require("./tax");

function total({ items, basisPoints }) {
  const net = subtotal(items);
  return net + tax(net, basisPoints);
}

module.exports = { total };
