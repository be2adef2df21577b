const { subtotal } = require("../src/cart");
const { total } = require("../src/invoice");
const { format } = require("../src/money");

function receipt(order) {
  return `${format(subtotal(order.items))} before tax, ${format(total(order))} to pay`;
}

module.exports = { receipt };
