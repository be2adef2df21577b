const { ok } = require("node:assert/strict");
const { receipt } = require("./workspace/callers/receipt");
const [money, cart, tax, invoice] = ["money", "cart", "tax", "invoice"].map((name) =>
  require(`./workspace/src/${name}`),
);

// `===` lets a negative zero pass for zero.
const same = (given, wanted, what) => ok(given === wanted, `${what} gave ${given}, not ${wanted}`);
const levy = (cents, points) =>
  Math.sign(cents) * Math.floor((Math.abs(cents) * points + 5000) / 10000);

for (let cents = -2100; cents <= 4100; cents++) {
  const dollars = cents / 100;
  const text = `${cents < 0 ? "-" : ""}$${Math.abs(dollars).toFixed(2)}`;
  same(money.toCents(dollars), cents, `toCents(${dollars})`);
  same(money.formatCents(cents), text, `formatCents(${cents})`);
  same(money.format(dollars), text, `format(${dollars})`);
  for (const basisPoints of [0, 5000, __POINTS__]) {
    const net = 3 * cents + __CENTS__;
    const gross = net + levy(net, basisPoints);
    const items = [{ priceCents: cents, quantity: 3 }, { priceCents: __CENTS__, quantity: 1 }];
    const old = [{ price: dollars, quantity: 3 }, { price: __PRICE__, quantity: 1 }];
    same(tax.taxCents(cents, basisPoints), levy(cents, basisPoints), `taxCents(${cents})`);
    same(tax.tax(dollars, basisPoints), levy(cents, basisPoints) / 100, `tax(${dollars})`);
    same(cart.subtotalCents(items), net, "subtotalCents");
    same(cart.subtotal(old), net / 100, "subtotal");
    same(invoice.totalCents({ items, basisPoints }), gross, "totalCents");
    same(invoice.total({ items: old, basisPoints }), gross / 100, "total");
  }
}
same(receipt({ items: [], basisPoints: 0 }), "$0.00 before tax, $0.00 to pay", "receipt");
