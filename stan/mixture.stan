// Von Mises peaks, which are free or an opposed pair, with or without a uniform background.
// Angles are offsets from the sample's mean direction. The weights are flat Dirichlet a priori.
functions {
#include functions/families.stan
#include functions/recording.stan
#include functions/priors.stan
}
data {
  int<lower=1> peaks;
  // With one fewer than there are peaks, the second peak faces away from the first.
  int<lower=peaks - 1, upper=peaks> directions;
  // With one more than there are peaks, the last is uniform.
  int<lower=peaks, upper=peaks + 1> components;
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
  // The log of each weight over the last.
  vector[components - 1] ratios;
  vector[peaks] z;
  // A direction is the angle of a point near the unit circle, so it has no seam.
  array[directions] vector[2] ring;
}
transformed parameters {
  vector[peaks] mu;
  for (p in 1:peaks) {
    mu[p] = p > directions ? mu[1] + pi() : facing[p] + atan2(turn_scale[p] * ring[p, 2], ring[p, 1]);
  }
}
model {
  vector[components] log_weight = log_softmax(append_row(ratios, 0));
  vector[K] seen;
  vector[A] watched;
  for (p in 1:peaks) {
    real z_seen = fmin(z[p], z_limit);
    vector[K] own = log_weight[p] + recorded_log_mean(bins, mu[p], z_seen, 1, short_rule, long_rule);
    vector[A] own_arcs = log_weight[p] + log_bin_densities(col(arcs, 1), col(arcs, 2), mu[p], z_seen, 1,
                                                           short_rule, long_rule);
    seen = p == 1 ? own : log_sum_exp(seen, own);
    watched = p == 1 ? own_arcs : log_sum_exp(watched, own_arcs);
    target += prior_log_density(z[p], 1, kinds, terms);
  }
  if (components > peaks) {
    real level = log_weight[components] - log(2 * pi());
    seen = log_sum_exp(seen, level);
    watched = log_sum_exp(watched, level);
  }
  target += eta * (dot_product(weights, seen) - sum(weights) * log_normaliser(watched, arcs, shares));
  target += sum(log_weight);
  for (d in 1:directions) {
    target += normal_lpdf(hypot(ring[d, 1], turn_scale[d] * ring[d, 2]) | 1, 0.15);
  }
  target += -expected_kappa * versine(mu[1] - expected_mu);
}
