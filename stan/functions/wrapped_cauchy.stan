// The wrapped Cauchy family, with z = logit(rho).

// The distance from the uniform base, and the log of its slope in z.
vector wrapped_cauchy_distance(real z) {
  real rho = inv_logit(z);
  real squared = z < 0 ? -log1m(square(rho)) : -log1m_inv_logit(z) - log1p(rho);
  return [sqrt(squared), 2 * log_inv_logit(z) - log1p(rho) - 0.5 * log(squared)]';
}

vector wrapped_cauchy_log_density(vector t, real z) {
  real rho = inv_logit(z);
  return (log1m_inv_logit(z) + log1p(rho) - log(2 * pi()))
         - log(square(inv_logit(-z)) + 4 * rho * square(sin(t / 2)));
}

// The log of the mean density over the bin centred on each t.
vector wrapped_cauchy_log_bin_density(vector t, real z, data real width) {
  real scale = inv_logit(-z) / (1 + inv_logit(z));
  vector[rows(t)] reach = square(sin(t / 2));
  vector[rows(t)] across = (1 - square(scale)) * reach
                           + (square(scale * cos(width / 4)) - square(sin(width / 4)));
  return log(atan2(scale * sin(width / 2), across)) - log(pi() * width);
}
