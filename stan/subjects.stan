// Angles about each subject's own direction, and those von Mises about a common one, given tau > 0.
// Angles are offsets from the sample's mean direction, and w = log(tau).
functions {
#include functions/families.stan
#include functions/recording.stan
#include functions/beta_loss.stan
#include functions/gain.stan
#include functions/priors.stan

  // A point of the real line as a turn of less than pi, and the log of its slope.
  vector as_turn(real raw, real precision) {
    real log_scale = log(2 / pi()) - 0.5 * log(precision + 0.5);
    real stretched = exp(log_scale) * raw;
    return [pi() * tanh(stretched / 2), log_scale + log_inv_logit(stretched) + log1m_inv_logit(stretched)]';
  }
}
data {
#include functions/gain_data.stan

  int<lower=1> J;
  // Exact von Mises data need only each subject's n, n - R and mean direction.
  vector[J] sizes;
  vector[J] deficits;
  vector[J] means;
  // Otherwise its angles end at this row of `bins`, and it has its own shares of the exposure's strata.
  array[J] int ends;
  array[J] vector[S] own_shares;

  int<lower=1> between_C;
  array[between_C] int<lower=1, upper=5> between_kinds;
  matrix[between_C, 3] between_terms;
  real w_limit;

  // Rough places and scales, so that the sampler sees numbers near 1. They change no result.
  real z_centre;
  real<lower=0> z_scale;
  real w_centre;
  real<lower=0> w_scale;
  real mu_centre;
  // Each subject's likelihood at z_centre, as a von Mises.
  vector[J] pulls;
  vector[J] pull_means;
}
transformed data {
  real typical_pull = mean(pulls);
  vector[J] pull_x = pulls .* cos(pull_means);
  vector[J] pull_y = pulls .* sin(pull_means);
}
parameters {
  real z_raw;
  real w_raw;
  real mu_raw;
  vector[K > 0 ? J : 0] own_raw;
}
transformed parameters {
  real z = z_centre + z_scale * z_raw;
  real w = w_centre + w_scale * w_raw;
  real tau = exp(fmin(w, w_limit));
  real growth = exp(2 * sharpening * (log1p_exp(fmin(z, z_limit)) - log1p_exp(z_centre)));
  vector[2] turn = as_turn(mu_raw, J / ((tau + 2) / square(tau) + 1 / (growth * typical_pull)));
  real mu = mu_centre + turn[1];
}
model {
  real z_seen = fmin(z, z_limit);
  real w_seen = log(tau);

  if (K == 0) {
    // Each own direction integrates out, to I0(|S + tau exp(i mu)|) / I0(tau).
    real kappa = exp(z_seen);
    vector[J] pull = eta * kappa * (sizes - deficits);
    vector[J] loss = 4 * tau * pull .* square(sin((means - mu) / 2));
    vector[J] length = sqrt(square(pull - tau) + 4 * tau * pull .* square(cos((means - mu) / 2)));
    for (j in 1:J) {
      target += log_i0e(log(length[j]));
    }
    target += -sum(loss ./ (length + pull + tau)) - J * log_i0e(w_seen)
              - eta * (kappa * sum(deficits) + sum(sizes) * (log_i0e(z_seen) + log(2 * pi())));
  } else {
    // Each is sampled about where its own angles and the common direction would put it, so there is no funnel.
    vector[J] x = growth * (cos(mu) * pull_x + sin(mu) * pull_y) + tau;
    vector[J] y = growth * (cos(mu) * pull_y - sin(mu) * pull_x);
    for (j in 1:J) {
      int first = j > 1 ? ends[j - 1] + 1 : 1;
      vector[2] own = as_turn(own_raw[j], hypot(x[j], y[j]));
      real away = atan2(y[j], x[j]) + own[1];
      target += own[2] - tau * versine(away)
                + eta * gain(bins[first:ends[j]], weights[first:ends[j]], mu + away, z_seen, family, sharpening, arcs,
                             own_shares[j], short_rule, long_rule, beta, even_bins, near_bins, bin_centre, power_rule,
                             outcomes, outcome_weights);
    }
    target += -J * log_i0e(w_seen);
  }
  target += prior_log_density(z, family, kinds, terms) + prior_log_density(w, 1, between_kinds, between_terms)
            - expected_kappa * versine(mu - expected_mu) + turn[2];
}
