// Von Mises bin probabilities. A rule's columns are Gauss-Legendre nodes and weights on [0, 1].

real versine(real t) {
  return 2 * square(sin(t / 2));
}

// The integral of exp(kappa (level - versine)) from low to high, or 0 if the arc is empty.
real falling_arc(real low, real high, real level, real kappa, data matrix rule) {
  if (high <= low) {
    return 0;
  }
  vector[rows(rule)] half_angles = (low + (high - low) * col(rule, 1)) / 2;
  return (high - low) * dot_product(col(rule, 2), exp(kappa * (level - 2 * square(sin(half_angles)))));
}

// The log of the mean density over the bin centred on each t.
vector von_mises_log_bin_density(vector t, real z, data real width, data matrix short_rule,
                                 data matrix long_rule) {
  real kappa = exp(z);
  vector[rows(t)] log_integral;
  if (width * (kappa + 3 * sqrt(kappa) + 1) < 3) {
    // cos(t + d) splits into terms in t and in d, which leaves one matrix product.
    row_vector[rows(short_rule)] d = width * (col(short_rule, 1)' - 0.5);
    matrix[rows(t), 2] pull = append_col(kappa * cos(t), kappa * sin(t));
    log_integral = log(exp(pull * append_row(-2 * square(sin(d / 2)), -sin(d))) * col(short_rule, 2))
                   - 2 * kappa * square(sin(t / 2)) + log(width);
  } else {
    for (i in 1:rows(t)) {
      real near = abs(atan2(sin(t[i]), cos(t[i]))) - width / 2;
      real far = near + width;
      real start = fmax(near, 0);
      real level = versine(start);
      // Past this angle the density has fallen by 25 nats, and adds nothing.
      real reach = (level + 25 / kappa) / 2;
      real stop = reach < 1 ? 2 * asin(sqrt(reach)) : pi();
      real total = falling_arc(start, fmin(far, stop), level, kappa, long_rule);
      if (near < 0) {
        total += falling_arc(0, fmin(-near, stop), level, kappa, long_rule);
      } else if (far > pi()) {
        total += falling_arc(2 * pi() - far, stop, level, kappa, long_rule);
      }
      log_integral[i] = log(total) - kappa * level;
    }
  }
  return log_integral - (log_i0e(z) + log(2 * pi() * width));
}
