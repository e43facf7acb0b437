// Terms on the mean direction and on z, with subjects' own directions integrated out, given a direction.
// Angles are offsets from the sample's mean direction. A point is mu, z, w = log(tau), and the coefficients.
functions {
#include functions/families.stan
#include functions/priors.stan

  vector each_log_i0e(vector z) {
    vector[rows(z)] found;
    for (i in 1:rows(z)) {
      found[i] = log_i0e(z[i]);
    }
    return found;
  }

  // The von Mises concentration that slight rounding leaves. `blur` is the variance that it adds.
  vector blurred(vector kappa, data real blur) {
    return blur > 0 ? kappa ./ (1 + blur * (kappa - 1 + 1.5 * exp(-kappa))) : kappa;
  }

  // The whole part of x, from 0 to count - 1. A parameter cannot be cast to an integer.
  int whole_part(real x, int count) {
    int low = 0;
    int high = count;
    while (high - low > 1) {
      int middle = (low + high) %/% 2;
      if (x < middle) {
        high = middle;
      } else {
        low = middle;
      }
    }
    return low;
  }

  // Between a table's entries, at places that count from 0.
  real looked_up(data matrix table, real down, real across) {
    int i = whole_part(down, rows(table) - 1);
    int j = whole_part(across, cols(table) - 1);
    real near = table[i + 1, j + 1] + (across - j) * (table[i + 1, j + 2] - table[i + 1, j + 1]);
    real far = table[i + 2, j + 1] + (across - j) * (table[i + 2, j + 2] - table[i + 2, j + 1]);
    return near + (down - i) * (far - near);
  }
}
data {
  int<lower=1, upper=3> family;
  real sharpening;
  real z_lowest;
  real z_limit;
  real w_limit;

  // The design. Rows that are alike in their offsets share a pattern, and those alike in z a level.
  int<lower=1> N;
  int<lower=1> K;
  int<lower=0> K_offset;
  int<lower=0> K_slope;
  int<lower=0> K_sharpness;
  array[K_offset] int offset_places;
  array[K_slope] int slope_places;
  array[K_sharpness] int sharpness_places;
  int<lower=1> patterns;
  int<lower=1> levels;
  matrix[patterns, K_offset] offset_design;
  matrix[N, K_slope] slope_design;
  matrix[levels, K_sharpness] sharpness_design;
  array[N] int pattern_of;
  array[N] int level_of;
  vector[levels] level_weights;
  // 0 without subjects.
  int<lower=0> J;
  real<lower=0> blur;

  // Von Mises angles enter only through each cell's resultant. A cell has one subject and one pattern.
  // The rows come cell by cell and the cells subject by subject; each list of starts ends one past the last.
  int<lower=0> cells;
  array[cells + 1] int cell_starts;
  array[cells] int cell_patterns;
  array[max(J, 1) + 1] int subject_starts;
  vector[cells > 0 ? N : 0] cosines;
  vector[cells > 0 ? N : 0] sines;

  // Otherwise there are no cells, the starts are of rows, and each row is in one bin or more.
  vector[cells > 0 ? 0 : N] angles;
  vector[cells > 0 ? 0 : N] weights;
  array[cells > 0 ? 0 : N] int subject_of;
  int<lower=0> B;
  array[B] int bin_rows;
  vector[B] bin_shifts;
  vector[B] bin_widths;
  vector[B] bin_log_weights;
  // Runs of bins with one level and one width. Each row's first bin, and all the other bins.
  int<lower=0> R;
  array[R + 1] int run_starts;
  array[cells > 0 ? 0 : N] int first_bins;
  array[cells > 0 ? 0 : B - N] int other_bins;
  matrix[5, 2] short_rule;
  matrix[14, 2] long_rule;
  // Nodes for a subject's own direction, and steps towards their centre under heavy tails.
  int<lower=1> nodes;
  int<lower=0> steps;
  // Under an exposure, each stratum's log chance of being seen, by z and by mean direction.
  int<lower=0> S;
  int<lower=2> table_rows;
  int<lower=2> table_columns;
  real table_from;
  real table_step;
  array[S] matrix[table_rows, table_columns] tables;
  array[S > 0 ? N : 0] int stratum_of;

  int<lower=1> C;
  array[C] int<lower=1, upper=5> kinds;
  matrix[C, 3] terms;
  int<lower=1> between_C;
  array[between_C] int<lower=1, upper=5> between_kinds;
  matrix[between_C, 3] between_terms;
  real expected_mu;
  real<lower=0> expected_kappa;
  int<lower=1> blocks;
  matrix[blocks, K] members;
  vector[blocks] rates;
  array[blocks] int wraps;

  // Rough places and scales, so that the sampler sees independent numbers near 1. They change no result.
  vector[K + 3] centre;
  matrix[K + 3, K + 2 + (J > 0)] factor;
  // How each log scale follows the concentrations, which straightens the funnels of small studies.
  matrix[K + 3, 2] funnels;
  real<lower=0> pull;
}
transformed data {
  int units = max(J, 1);
  array[K_offset + 1] int circular = append_array({1}, offset_places);
  array[N] int each_row = linspaced_int_array(N, 1, N);
  array[cells] int each_cell;
  vector[cells] ones = rep_vector(1, cells);
  vector[cells] cell_cosines;
  vector[cells] cell_sines;
  for (c in 1:cells) {
    each_cell[c] = c;
    cell_cosines[c] = sum(cosines[cell_starts[c]:(cell_starts[c + 1] - 1)]);
    cell_sines[c] = sum(sines[cell_starts[c]:(cell_starts[c + 1] - 1)]);
  }
  vector[nodes] tangents;
  for (k in 1:nodes) {
    tangents[k] = tan(pi() * ((k - 0.5) / nodes - 0.5));
  }
}
parameters {
  vector[K + 2 + (J > 0)] raw;
}
transformed parameters {
  vector[K + 3] point;
  real log_jacobian;
  {
    vector[K + 3] away = factor * raw;
    real z = fmin(centre[2] + away[2], z_limit);
    real w = fmin(centre[3] + away[3], w_limit);
    vector[K + 3] log_scales = funnels * [log1p_exp(z) - log1p_exp(centre[2]),
                                          log(inv(1 + exp(w)) + 1 / pull) - log(inv(1 + exp(centre[3])) + 1 / pull)]';
    away = away .* exp(log_scales);
    // Each circle is cut opposite the posterior's centre, where the chains have least need to cross.
    vector[K_offset + 1] stretched = away[circular] * (2 / pi());
    away[circular] = pi() * tanh(stretched / 2);
    log_jacobian = sum(log_scales) + sum(log_inv_logit(stretched) + log1m_inv_logit(stretched));
    point = centre + away;
  }
}
model {
  vector[patterns] turns = rep_vector(point[1], patterns);
  vector[levels] z = rep_vector(point[2], levels);
  vector[K_slope > 0 ? N : 0] u;
  real w = fmin(point[3], w_limit);
  real tau = exp(w);
  if (K_offset > 0) {
    turns += offset_design * point[offset_places];
  }
  if (K_slope > 0) {
    u = slope_design * point[slope_places];
  }
  if (K_sharpness > 0) {
    z += sharpness_design * point[sharpness_places];
  }
  z = fmin(fmax(z, z_lowest), z_limit);

  if (cells > 0) {
    vector[levels] kappa = blurred(exp(z), blur);
    vector[cells] x = cell_cosines;
    vector[cells] y = cell_sines;
    if (K_slope > 0) {
      // exp(-2i atan(u)) = 2 / (1 + iu) - 1, which needs no trigonometry.
      vector[N] even = (levels > 1 ? kappa[level_of] ./ (1 + square(u)) : inv(1 + square(u)));
      vector[N] odd = even .* u;
      if (levels > 1) {
        even -= kappa[level_of] / 2;
      }
      x = 2 * (csr_matrix_times_vector(cells, N, cosines, each_row, cell_starts, even)
               + csr_matrix_times_vector(cells, N, sines, each_row, cell_starts, odd)) - (levels == 1) * cell_cosines;
      y = 2 * (csr_matrix_times_vector(cells, N, sines, each_row, cell_starts, even)
               - csr_matrix_times_vector(cells, N, cosines, each_row, cell_starts, odd)) - (levels == 1) * cell_sines;
    } else if (levels > 1) {
      x = csr_matrix_times_vector(cells, N, cosines, each_row, cell_starts, kappa[level_of]);
      y = csr_matrix_times_vector(cells, N, sines, each_row, cell_starts, kappa[level_of]);
    }
    vector[cells] c = ((levels > 1 ? 1 : kappa[1]) * cos(turns))[cell_patterns];
    vector[cells] s = ((levels > 1 ? 1 : kappa[1]) * sin(turns))[cell_patterns];
    vector[units] along = csr_matrix_times_vector(units, cells, ones, each_cell, subject_starts, x .* c + y .* s);
    target += -dot_product(level_weights, kappa + each_log_i0e(log(kappa)) + log(2 * pi()));
    if (J == 0) {
      target += along[1];
    } else {
      // Each own direction integrates out, to I0(|S + tau|) / I0(tau).
      vector[J] across = square(csr_matrix_times_vector(J, cells, ones, each_cell, subject_starts, y .* c - x .* s));
      vector[J] length = sqrt(square(along + tau) + across);
      target += sum(each_log_i0e(log(length)) + (along .* (along + 2 * tau) + across) ./ (length + tau))
                - J * log_i0e(w);
    }
  } else {
    vector[N] t = angles - turns[pattern_of];
    vector[levels] z_seen = family == 1 && max(bin_widths) == 0 ? log(blurred(exp(z), blur)) : z;
    vector[units] middle = rep_vector(0, units);
    vector[units] length;
    vector[units] width;
    matrix[units, nodes] log_terms;
    matrix[units, nodes] log_guides;
    if (K_slope > 0) {
      t -= 2 * atan(u);
    }
    if (J > 0) {
      // The nodes follow the von Mises that is most like each subject's own direction.
      vector[N] r = (family == 1 ? blurred(exp(z), blur) : inv_logit(z))[level_of];
      vector[N] cos_t = cos(t);
      vector[N] sin_t = sin(t);
      vector[N] pulls = weights .* r;
      for (step in 0:steps) {
        if (step > 0) {
          pulls = 2 * weights .* r ./ (square(1 - r) + 2 * r .* (blur + 2 * square(sin((t - middle[subject_of]) / 2))));
        }
        vector[J] x = csr_matrix_times_vector(J, N, rep_vector(1, N), each_row, subject_starts, pulls .* cos_t) + tau;
        vector[J] y = csr_matrix_times_vector(J, N, rep_vector(1, N), each_row, subject_starts, pulls .* sin_t);
        middle = atan2(y, x);
        length = sqrt(square(x) + square(y));
      }
      width = inv_sqrt(1 + length / 2);
    }
    for (k in 1:nodes) {
      vector[units] own = middle;
      if (J > 0) {
        vector[J] reach = square(width * tangents[k]);
        vector[J] log_step = log1p(square(tangents[k])) - log1p(reach);
        own += 2 * atan(width * tangents[k]);
        log_guides[:, k] = log_step - 2 * length .* reach ./ (1 + reach);
        log_terms[:, k] = log_step - 2 * tau * square(sin(own / 2));
      } else {
        log_terms[1, k] = 0;
      }
      vector[N] left = J > 0 ? t - own[subject_of] : t;
      vector[B] from_mean = left[bin_rows] + bin_shifts;
      vector[B] each;
      for (run in 1:R) {
        int first = run_starts[run];
        int last = run_starts[run + 1] - 1;
        each[first:last] = family_log_density(from_mean[first:last], z_seen[level_of[bin_rows[first]]], family,
                                              bin_widths[first], short_rule, long_rule);
      }
      each += bin_log_weights;
      vector[N] log_p = each[first_bins];
      for (b in other_bins) {
        log_p[bin_rows[b]] = log_sum_exp(log_p[bin_rows[b]], each[b]);
      }
      for (i in 1:size(stratum_of)) {
        real circles = (angles[i] - left[i]) / (2 * pi());
        real down = fmin(fmax((z[level_of[i]] - table_from) / table_step, 0), table_rows - 1);
        log_p[i] -= looked_up(tables[stratum_of[i]], down, (circles - floor(circles)) * (table_columns - 1));
      }
      log_terms[:, k] += csr_matrix_times_vector(units, N, weights, each_row, subject_starts, log_p);
    }
    for (j in 1:units) {
      target += log_sum_exp(log_terms[j]);
      if (J > 0) {
        target += log_i0e(log(length[j])) - log_sum_exp(log_guides[j]);
      }
    }
    target += -J * log_i0e(w);
  }

  vector[blocks] sizes = sqrt(members * square(point[4:]) + 1e-300);
  for (b in 1:blocks) {
    if (wraps[b]) {
      real turn = abs(atan2(sin(sizes[b]), cos(sizes[b])));
      target += log_sum_exp(-rates[b] * turn, -rates[b] * (2 * pi() - turn));
    } else {
      target += -rates[b] * sizes[b];
    }
  }
  if (J > 0) {
    target += prior_log_density(point[3], 1, between_kinds, between_terms);
  }
  target += prior_log_density(point[2], family, kinds, terms) - expected_kappa * versine(point[1] - expected_mu)
            + log_jacobian;
}
