function format(dollars) {
  return `$${dollars.toFixed(2)}`;
}

module.exports = { format };
