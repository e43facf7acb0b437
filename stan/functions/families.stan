// Every family, by its place in Python's FAMILIES: 1 von Mises, 2 wrapped Cauchy, 3 cardioid.
#include functions/bessel.stan
#include functions/von_mises.stan
#include functions/von_mises_bins.stan
#include functions/wrapped_cauchy.stan
#include functions/cardioid.stan
#include functions/pc.stan

// The log density at each t or, given a width, the log of its mean over the bin centred there.
vector family_log_density(vector t, real z, int family, data real width, data matrix short_rule,
                          data matrix long_rule) {
  if (family == 3) {
    return cardioid_log_bin_density(t, z, width);
  }
  if (family == 2) {
    return width > 0 ? wrapped_cauchy_log_bin_density(t, z, width) : wrapped_cauchy_log_density(t, z);
  }
  return width > 0 ? von_mises_log_bin_density(t, z, width, short_rule, long_rule) : von_mises_log_density(t, z);
}

real family_pc_log_density(real z, int family, int from_uniform, data real rate) {
  if (family == 1) {
    return pc_log_density(von_mises_distance(z, from_uniform), rate, from_uniform ? positive_infinity() : 1);
  }
  if (family == 2) {
    return pc_log_density(wrapped_cauchy_distance(z), rate, positive_infinity());
  }
  return pc_log_density(cardioid_distance(z, from_uniform), rate, sqrt(from_uniform ? 1 - log(2) : log(2)));
}
