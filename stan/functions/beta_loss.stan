// The parts of the beta-loss. Needs families.stan.

// The integral of p^beta, which for rounded angles is a sum over all the bins.
// from_bin is the angle from the mean direction to any bin's centre.
real power_integral(real from_bin, real z, data real beta, int family, data real sharpening, int bins,
                    int near_bins, data matrix short_rule, data matrix long_rule, data matrix power_rule) {
  if (family == 1 && bins == 0) {
    return exp(log_i0e(z + log(beta)) - beta * log_i0e(z) + (1 - beta) * log(2 * pi()));
  }
  real sharpness = exp(sharpening * log1p_exp(z));
  real total = 0;
  int count = 0;
  // Under a density that is many bins wide, it does not matter where the bins' edges fall.
  if (bins > 0 && 2 * pi() / bins * sharpness > 0.25) {
    count = min(bins, near_bins);
    real phase = atan2(sin(bins * from_bin), cos(bins * from_bin)) / bins;
    vector[count] t = phase + 2 * pi() / bins * (linspaced_vector(count, 0, count - 1) - count %/% 2);
    total = 2 * pi() / bins * sum(exp(beta * family_log_density(t, z, family, 2 * pi() / bins, short_rule, long_rule)));
    if (count == bins) {
      return total;
    }
  }
  real low = asinh(count * pi() / max(bins, 1) * sharpness);
  real span = asinh(pi() * sharpness) - low;
  vector[rows(power_rule)] u = low + span * col(power_rule, 1);
  vector[rows(power_rule)] log_p = family_log_density(sinh(u) / sharpness, z, family,
                                                      bins > 0 ? 2 * pi() / bins : 0.0, short_rule, long_rule);
  return total + 2 * span / sharpness * dot_product(col(power_rule, 2), cosh(u) .* exp(beta * log_p));
}
