// Every prior on a concentration, as a log density in z. Needs pc.stan and the families.
// Families: 1 von Mises, 2 wrapped Cauchy, 3 cardioid.
// Kinds: 1 PC on the uniform base, 2 PC on the concentrated base, 3 gamma, 4 log-normal, 5 beta on psi.

real component_log_density(real z, int family, int kind, data real first, data real second) {
  if (kind <= 2) {
    int from_uniform = kind == 1;
    if (family == 1) {
      return pc_log_density(von_mises_distance(z, from_uniform), first,
                            from_uniform ? positive_infinity() : 1);
    }
    if (family == 2) {
      return pc_log_density(wrapped_cauchy_distance(z), first, positive_infinity());
    }
    return pc_log_density(cardioid_distance(z, from_uniform), first,
                          sqrt(from_uniform ? 1 - log(2) : log(2)));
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
