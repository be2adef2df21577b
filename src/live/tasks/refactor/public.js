const assert = require("node:assert/strict");
const { test } = require("node:test");
const { receipt } = require("../callers/receipt");
const [money, cart, tax, invoice] = ["money", "cart", "tax", "invoice"].map((name) =>
  require(`../src/${name}`),
);

test("dollars become cents", () => assert.equal(money.toCents(__PRICE__), __CENTS__));
test("cents are formatted", () => assert.equal(money.formatCents(1250), "$12.50"));
test("tax is in cents", () => assert.equal(tax.taxCents(10000, __POINTS__), __POINTS__));

for (let quantity = 1; quantity <= 20; quantity++) {
  test(`an invoice for ${quantity}`, () => {
    const items = [{ priceCents: __CENTS__, quantity }];
    assert.equal(cart.subtotalCents(items), __CENTS__ * quantity);
    assert.equal(invoice.totalCents({ items, basisPoints: 0 }), __CENTS__ * quantity);
  });
}

test("receipts still work", () => {
  const order = { items: [{ price: 10, quantity: 2 }], basisPoints: 1000 };
  assert.equal(receipt(order), "$20.00 before tax, $22.00 to pay");
});
