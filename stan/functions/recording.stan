// A value's density as it was recorded: the mean of the bins that it may name, over a normaliser. Needs families.stan.
// `bins` has a row for each value, with a centre, a width and a weight for each grid.
// `arcs` has a row for each arc that was watched, with a centre, a width and its log exposure in each stratum.

// The log of the mean density over each bin. Neighbours of the same width are taken together.
vector log_bin_densities(data vector centres, data vector widths, real mu, real z, int family,
                         data matrix short_rule, data matrix long_rule) {
  vector[rows(centres)] each;
  int first = 1;
  for (last in 1:rows(centres)) {
    if (last == rows(centres) || abs(widths[last + 1] - widths[first]) > 1e-10) {
      each[first:last] = family_log_density(centres[first:last] - mu, z, family, widths[first], short_rule, long_rule);
      first = last + 1;
    }
  }
  return each;
}

array[] int weighted_rows(data vector weights) {
  array[rows(weights)] int found;
  int count = 0;
  for (k in 1:rows(weights)) {
    if (weights[k] > 0) {
      count += 1;
      found[count] = k;
    }
  }
  return head(found, count);
}

// Before the normaliser.
vector recorded_log_mean(data matrix bins, real mu, real z, int family, data matrix short_rule,
                         data matrix long_rule) {
  vector[rows(bins)] total = log_bin_densities(col(bins, 1), col(bins, 2), mu, z, family, short_rule, long_rule);
  if (cols(bins) > 3) {
    total += log(col(bins, 3));
    for (g in 2:(cols(bins) %/% 3)) {
      int count = size(weighted_rows(col(bins, 3 * g)));
      if (count > 0) {
        array[count] int on = weighted_rows(col(bins, 3 * g));
        vector[count] coarse = log_bin_densities(bins[on, 3 * g - 2], bins[on, 3 * g - 1], mu, z, family,
                                                 short_rule, long_rule);
        vector[count] both = log_sum_exp(total[on], coarse + log(bins[on, 3 * g]));
        total[on] = both;
      }
    }
  }
  return total;
}

// From the log mean density over each arc. It is averaged over the strata, by their shares.
real log_normaliser(vector log_arcs, data matrix arcs, data vector shares) {
  real total = 0;
  for (s in 1:rows(shares)) {
    if (rows(arcs) > 0 && shares[s] > 0) {
      total += shares[s] * log_sum_exp(log_arcs + col(arcs, 2 + s));
    }
  }
  return total;
}

vector recorded_log_density(data matrix bins, real mu, real z, int family, data matrix arcs, data vector shares,
                            data matrix short_rule, data matrix long_rule) {
  if (rows(arcs) == 0) {
    return recorded_log_mean(bins, mu, z, family, short_rule, long_rule);
  }
  // Any sharper, and a peak that nobody watched would leave a ratio of two rounding errors.
  real z_seen = fmin(z, 16);
  vector[rows(arcs)] watched = log_bin_densities(col(arcs, 1), col(arcs, 2), mu, z_seen, family, short_rule, long_rule);
  return recorded_log_mean(bins, mu, z_seen, family, short_rule, long_rule) - log_normaliser(watched, arcs, shares);
}
