// log I0(kappa) - kappa, for z = log(kappa).
real log_i0e(real z) {
  if (z < log(30)) {
    real kappa = exp(z);
    return log(modified_bessel_first_kind(0, kappa)) - kappa;
  }
  real r = exp(-z);
  real series = 0;
  for (j in 1:14) {
    int k = 15 - j;
    series = (1 + series) * r * (square(2 * k - 1) / (8 * k));
  }
  return log1p(series) - 0.5 * (log(2 * pi()) + z);
}

// log A, log(1 - A) and log A', where A = I1/I0. The last two cancel for large kappa, so there
// they come from the series 1 - A = sum of b[k]/kappa^k, which follows from A' = 1 - A^2 - A/kappa.
vector bessel_ratio_logs(real z) {
  if (z < log(30)) {
    real kappa = exp(fmax(z, -300));
    real ratio = modified_bessel_first_kind(1, kappa) / modified_bessel_first_kind(0, kappa);
    return [log(ratio), log1m(ratio), log1m(ratio * (ratio + 1 / kappa))]';
  }
  real r = exp(-z);
  vector[12] b = [0.5, 0.125, 0.125, 0.1953125, 0.40625, 1.0478515625, 3.21875, 11.466461181640625,
                  46.478515625, 211.27614974975586, 1064.67822265625, 5892.0457146167755]';
  real shortfall = 0;
  real slope = 0;
  for (j in 1:12) {
    int k = 13 - j;
    shortfall = b[k] + r * shortfall;
    slope = k * b[k] + r * slope;
  }
  return [log1m(r * shortfall), log(shortfall) - z, log(slope) - 2 * z]';
}
