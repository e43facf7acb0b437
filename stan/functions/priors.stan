// Every prior on a concentration, as a log density in z. Needs families.stan.
// Kinds: 1 PC on the uniform base, 2 PC on the concentrated base, 3 gamma, 4 log-normal, 5 beta on psi.

real component_log_density(real z, int family, int kind, data real first, data real second) {
  if (kind <= 2) {
    return family_pc_log_density(z, family, kind == 1, first);
  }
  if (kind == 3) {
    return first * (z + log(second)) - second * exp(z) - lgamma(first);
  }
  if (kind == 4) {
    return normal_lpdf(z | first, second);
  }
  if (family == 1) {
    vector[3] logs = bessel_ratio_logs(z);
    return (first - 1) * logs[1] + (second - 1) * logs[2] + logs[3] + z - lbeta(first, second);
  }
  return first * log_inv_logit(z) + second * log1m_inv_logit(z) - lbeta(first, second);
}

// A mixture of components. The columns of `terms` are two parameters and a weight.
real prior_log_density(real z, int family, array[] int kinds, data matrix terms) {
  vector[size(kinds)] parts;
  for (k in 1:size(kinds)) {
    parts[k] = log(terms[k, 3]) + component_log_density(z, family, kinds[k], terms[k, 1], terms[k, 2]);
  }
  return size(kinds) == 1 ? parts[1] : log_sum_exp(parts);
}
