// A von Mises component and a second one: uniform, opposite or free.
// Angles are offsets from the sample's mean direction. The first component's weight is uniform a priori.
functions {
#include functions/families.stan
#include functions/recording.stan
#include functions/priors.stan
}
data {
  // How many concentrations and directions there are: (1, 1) uniform, (2, 1) opposite, (2, 2) free.
  int<lower=1, upper=2> peaks;
  int<lower=1, upper=peaks> directions;
  // The likelihood sees no z above this, so a component cannot collapse onto tied angles.
  real z_limit;

  int<lower=1> K;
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

  int<lower=1> C;
  array[C] int<lower=1, upper=5> kinds;
  matrix[C, 3] terms;
  real expected_mu;
  real<lower=0> expected_kappa;

  // Rough directions. Turning each ring to face its own suits a diagonal metric and changes no result.
  vector[directions] facing;
  // Nor do their rough spreads, without which a sharp mode's would be finer than the metric can adapt to.
  vector<lower=0>[directions] turn_scale;
}
parameters {
  real weight_logit;
  vector[peaks] z;
  // A direction is the angle of a point near the unit circle, so it has no seam.
  array[directions] vector[2] ring;
}
transformed parameters {
  vector[2] mu;
  for (d in 1:directions) {
    mu[d] = facing[d] + atan2(turn_scale[d] * ring[d, 2], ring[d, 1]);
  }
  if (directions == 1) {
    mu[2] = mu[1] + pi();
  }
}
model {
  array[2] vector[K] each = rep_array(rep_vector(-log(2 * pi()), K), 2);
  array[2] vector[A] watched = rep_array(rep_vector(-log(2 * pi()), A), 2);
  real first = log_inv_logit(weight_logit);
  real second = log1m_inv_logit(weight_logit);
  for (p in 1:peaks) {
    real z_seen = fmin(z[p], z_limit);
    each[p] = recorded_log_mean(bins, mu[p], z_seen, 1, short_rule, long_rule);
    watched[p] = log_bin_densities(col(arcs, 1), col(arcs, 2), mu[p], z_seen, 1, short_rule, long_rule);
    target += prior_log_density(z[p], 1, kinds, terms);
  }
  target += eta * dot_product(weights, log_sum_exp(each[1] + first, each[2] + second));
  if (A > 0) {
    target += -eta * sum(weights) * log_normaliser(log_sum_exp(watched[1] + first, watched[2] + second), arcs, shares);
  }
  weight_logit ~ logistic(0, 1);
  for (d in 1:directions) {
    target += normal_lpdf(hypot(ring[d, 1], turn_scale[d] * ring[d, 2]) | 1, 0.15);
  }
  target += -expected_kappa * versine(mu[1] - expected_mu);
}
