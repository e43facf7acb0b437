// The smooth curve: a von Mises whose log density is bent by harmonics of root-mean-square size sigma.
// engines/curve/target.py builds the data, and states the same density.
functions {
#include functions/families.stan
#include functions/priors.stan
}
data {
  // With h = basis * coefficients, the tempered log likelihood is moments . coefficients + powers . log(sums * exp(h)).
  int<lower=1> H;
  int<lower=1> nodes;
  vector[2 + H] moments;
  matrix[nodes, 2 + H] basis;
  int<lower=1> J;
  vector[J] powers;
  // The sums, as a compressed sparse row matrix.
  int<lower=1> entries;
  vector[entries] sum_weights;
  array[entries] int sum_nodes;
  array[J + 1] int sum_starts;

  real<lower=0> bend_rate;
  // The priors fade out about these bounds.
  real<lower=0> most_bend;
  real<lower=0> least_kappa;
  real<lower=0> most_kappa;
  int<lower=1> C;
  array[C] int<lower=1, upper=5> kinds;
  matrix[C, 3] terms;
  real expected_mu;
  real<lower=0> expected_kappa;

  // A Gaussian stand-in for the likelihood. It only standardises the parameters, and changes no result.
  vector[2] base_centre;
  matrix[2, 2] base_factor;
  vector<lower=0>[H] information;
  vector[H] linear;
  matrix[H, 2] coupling;
}
parameters {
  real<lower=0> sigma;
  vector[2] base_standard;
  vector[H] standard;
}
model {
  // This is sqrt(kappa) (cos mu, sin mu), in which the prior has no spike at 0 and a sharp peak makes no funnel.
  vector[2] base = base_centre + base_factor * base_standard;
  real kappa = dot_self(base);
  vector[2] first = sqrt(kappa) * base;
  vector[H] sds = inv_sqrt(information + inv_square(sigma));
  vector[H] harmonics = sds .* (sds .* (linear - coupling * first) + standard);
  vector[2 + H] coefficients = append_row(first, harmonics);
  vector[nodes] heights = basis * coefficients;
  real top = max(heights);
  vector[nodes] masses = exp(min(heights) > top - 600 ? heights - top : fmax(heights - top, -600));

  target += dot_product(moments, coefficients) + sum(powers) * top;
  target += dot_product(powers, log(csr_matrix_times_vector(J, nodes, sum_weights, sum_nodes, sum_starts, masses)));
  target += normal_lupdf(harmonics | 0, sigma) + sum(log(sds));
  target += -bend_rate * sigma - (sigma / most_bend) ^ 8;
  target += prior_log_density(log(kappa), 1, kinds, terms) - log(kappa);
  target += -square(kappa / most_kappa) - log1p(square(least_kappa / kappa));
  target += -expected_kappa * versine(atan2(base[2], base[1]) - expected_mu);
}
