// One family with one mean direction, given a positive concentration.
// Angles are offsets from the sample's mean direction.
functions {
#include functions/families.stan
#include functions/recording.stan
#include functions/beta_loss.stan
#include functions/priors.stan
}
data {
  int<lower=1> family;
  real<lower=0> sharpening;
  real z_limit;

  // Exact von Mises data need only n and n - R, and pass no angles.
  real<lower=0> n;
  real<lower=0> deficit;
  // Otherwise: distinct angles with their counts, or nodes whose weights give the same sums.
  int<lower=0> K;
  int<lower=1> grids;
  matrix[K, 3 * grids] bins;
  vector[K] weights;
  int<lower=0> A;
  int<lower=1> S;
  matrix[A, 2 + S] arcs;
  vector[S] shares;
  matrix[5, 2] short_rule;
  matrix[14, 2] long_rule;
  real<lower=0> eta;

  // The beta-loss takes the place of the log likelihood unless beta is 1. Exact angles have 0 even bins.
  real<lower=0> beta;
  int<lower=0> even_bins;
  int<lower=1> near_bins;
  real bin_centre;
  matrix[48, 2] power_rule;
  // Where bins are uneven or unevenly watched, its integral is a sum over every value that could be recorded.
  int<lower=0> O;
  matrix[O, 3 * grids] outcomes;
  vector[O] outcome_weights;

  int<lower=1> C;
  array[C] int<lower=1, upper=5> kinds;
  matrix[C, 3] terms;
  real expected_mu;
  real<lower=0> expected_kappa;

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
    vector[K] each = recorded_log_density(bins, mu, z_seen, family, arcs, shares, short_rule, long_rule);
    if (beta == 1) {
      log_likelihood = dot_product(weights, each);
    } else {
      real total;
      if (O > 0) {
        total = dot_product(outcome_weights, exp(beta * recorded_log_density(outcomes, mu, z_seen, family, arcs, shares,
                                                                             short_rule, long_rule)));
      } else {
        total = power_integral(bin_centre - mu, z_seen, beta, family, sharpening, even_bins, near_bins,
                               short_rule, long_rule, power_rule);
      }
      log_likelihood = dot_product(weights, expm1((beta - 1) * each)) / (beta - 1) - n * (total - 1) / beta;
    }
  }
  target += eta * log_likelihood + prior_log_density(z, family, kinds, terms) + log_jacobian;
  if (expected_kappa > 0) {
    target += -expected_kappa * versine(mu - expected_mu);
  }
}
