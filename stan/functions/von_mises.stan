// The von Mises family, with z = log(kappa). Needs bessel.stan.

// The distance from the base (uniform, or else the point mass), and the log of its slope in z.
vector von_mises_distance(real z, int from_uniform) {
  vector[3] logs = bessel_ratio_logs(z);
  if (!from_uniform) {
    return [exp(logs[2] / 2), z + logs[3] - logs[2] / 2 - log(2)]';
  }
  real d;
  if (z < -3) {
    // kappa A and log I0 cancel here.
    real q = exp(2 * z);
    d = exp(z) * sqrt(0.25 - q * (3.0 / 64 - q * (5.0 / 576 - q * 77.0 / 49152)));
  } else {
    d = sqrt(-exp(z + logs[2]) - log_i0e(z));
  }
  return [d, 2 * z + logs[3] - log(2 * d)]';
}

vector von_mises_log_density(vector t, real z) {
  return -2 * exp(z) * square(sin(t / 2)) - (log_i0e(z) + log(2 * pi()));
}
