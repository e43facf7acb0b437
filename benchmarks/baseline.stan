// The usual way to fit this model, as in the PC-prior tutorial: a term for each observation,
// with pointwise log likelihoods and replicates saved from every draw.
functions {
#include functions/bessel.stan
#include functions/von_mises.stan
#include functions/pc.stan
}
data {
  int<lower=1> n;
  vector[n] angle;
  int<lower=0, upper=1> from_uniform;
  real<lower=0> rate;
}
parameters {
  real<lower=-pi(), upper=pi()> mu;
  real z;
}
transformed parameters {
  real kappa = exp(z);
}
model {
  target += pc_log_density(von_mises_distance(z, from_uniform), rate, from_uniform ? positive_infinity() : 1);
  target += sum(kappa * cos(angle - mu) - (log_i0e(z) + kappa + log(2 * pi())));
}
generated quantities {
  vector[n] log_lik = von_mises_log_density(angle - mu, z);
  array[n] real x_rep = von_mises_rng(rep_vector(mu, n), kappa);
}
