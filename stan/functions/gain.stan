// What some angles say of one mean direction and concentration: their log likelihood, or minus their beta-loss.
// Needs recording.stan and beta_loss.stan. The arguments are those that gain_data.stan declares.
real gain(data matrix bins, data vector weights, real mu, real z, int family, data real sharpening, data matrix arcs,
          data vector shares, data matrix short_rule, data matrix long_rule, data real beta, int even_bins,
          int near_bins, data real bin_centre, data matrix power_rule, data matrix outcomes,
          data vector outcome_weights) {
  vector[rows(bins)] each = recorded_log_density(bins, mu, z, family, arcs, shares, short_rule, long_rule);
  if (beta == 1) {
    return dot_product(weights, each);
  }
  real total;
  if (rows(outcomes) > 0) {
    total = dot_product(outcome_weights,
                        exp(beta * recorded_log_density(outcomes, mu, z, family, arcs, shares, short_rule, long_rule)));
  } else {
    total = power_integral(bin_centre - mu, z, beta, family, sharpening, even_bins, near_bins, short_rule, long_rule,
                           power_rule);
  }
  return dot_product(weights, expm1((beta - 1) * each)) / (beta - 1) - sum(weights) * (total - 1) / beta;
}
