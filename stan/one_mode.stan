// One family with one mean direction, given a positive concentration.
// Angles are offsets from the sample's mean direction.
functions {
#include functions/families.stan
#include functions/recording.stan
#include functions/beta_loss.stan
#include functions/gain.stan
#include functions/priors.stan
}
data {
#include functions/gain_data.stan

  // Exact von Mises data need only n and n - R.
  real<lower=0> n;
  real<lower=0> deficit;

  // Rough places and scales, so that the sampler sees numbers near 1. They change no result.
  real z_centre;
  real<lower=0> z_scale;
  real mu_centre;
  real<lower=0> mu_scale;
  real<lower=0> funnel;
}
parameters {
  real z_raw;
  real mu_raw;
}
transformed parameters {
  real z = z_centre + z_scale * z_raw;
  real mu;
  real log_jacobian;
  {
    // The direction's scale follows the concentration, which straightens the funnel of small samples.
    real log_scale = log(mu_scale) - funnel * (log1p_exp(fmin(z, z_limit)) - log1p_exp(fmin(z_centre, z_limit)));
    real stretched = exp(log_scale) * mu_raw;
    // The circle is cut opposite the posterior's centre, where the chains have least need to cross.
    mu = mu_centre + pi() * tanh(stretched / 2);
    log_jacobian = log_scale + log_inv_logit(stretched) + log1m_inv_logit(stretched);
  }
}
model {
  real z_seen = fmin(z, z_limit);
  real log_likelihood;
  if (K == 0) {
    log_likelihood = -exp(z_seen) * (deficit + (n - deficit) * versine(mu))
                     - n * (log_i0e(z_seen) + log(2 * pi()));
  } else {
    log_likelihood = gain(bins, weights, mu, z_seen, family, sharpening, arcs, shares, short_rule, long_rule, beta,
                          even_bins, near_bins, bin_centre, power_rule, outcomes, outcome_weights);
  }
  target += eta * log_likelihood + prior_log_density(z, family, kinds, terms) + log_jacobian;
  if (expected_kappa > 0) {
    target += -expected_kappa * versine(mu - expected_mu);
  }
}
