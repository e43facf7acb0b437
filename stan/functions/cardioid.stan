// The cardioid family, with z = logit(r), r = 2 ell and s = sqrt(1 - r^2).

// The distance from the base (uniform, or else ell = 1/2), and the log of its slope in z.
vector cardioid_distance(real z, int from_uniform) {
  real r = inv_logit(z);
  real rest = inv_logit(-z);
  real s = sqrt(rest * (1 + r));
  real squared = 0;
  if (from_uniform) {
    real q = square(r) / (1 + s);
    squared = q + log1m(q / 2);
    return [sqrt(squared), log(q * rest / (2 * sqrt(squared)))]';
  }
  if (s < 0.1) {
    // The closed form cancels as r nears 1.
    for (k in 0:7) {
      squared += pow(s, 2 * k + 3) / (2 * k + 3) - pow(rest, k + 2) / (k + 2);
    }
  } else {
    squared = rest - s + log1p(s);
  }
  return [sqrt(squared), log((rest + s) / (1 + s) * r * rest / (2 * sqrt(squared)))]';
}

// The log of the mean density over the bin centred on each t. A width of 0 gives the density itself.
vector cardioid_log_bin_density(vector t, real z, data real width) {
  real damping = width > 0 ? sin(width / 2) / (width / 2) : 1;
  real r = inv_logit(z);
  return log((inv_logit(-z) + r * (1 - damping)) + (2 * r * damping) * square(cos(t / 2))) - log(2 * pi());
}
