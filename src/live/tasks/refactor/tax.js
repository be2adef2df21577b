function tax(dollars, basisPoints) {
  return (dollars * basisPoints) / 10000;
}

module.exports = { tax };
