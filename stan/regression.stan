// Terms on the mean direction and on z, with subjects' own directions integrated out, given a direction.
// Angles are offsets from the sample's mean direction. A point is mu, z, w = log(tau), and the coefficients.
functions {
#include functions/families.stan
#include functions/priors.stan

  // The von Mises concentration that slight rounding leaves. `blur` is the variance that it adds.
  real blurred(real kappa, data real blur) {
    return blur > 0 ? kappa / (1 + blur * (kappa - 1 + 1.5 * exp(-kappa))) : kappa;
  }

  // A design's columns times the coefficients at these places of a point.
  vector combined(data matrix design, vector point, array[] int places) {
    vector[size(places)] coefficients;
    for (k in 1:size(places)) {
      coefficients[k] = point[places[k]];
    }
    if (size(places) == 0) {
      return rep_vector(0 * point[1], rows(design));
    }
    return design * coefficients;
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

  // log_i0e from cubics, 20 to a unit of z from -12 to 12. That is many times quicker, and right to 1e-7.
  real quick_log_i0e(real z, data matrix cubics) {
    if (abs(z) >= 12) {
      return z < 0 ? -exp(z) : 0.125 * exp(-z) - 0.5 * (z + log(2 * pi()));
    }
    real place = 20 * (z + 12);
    int k = whole_part(place, cols(cubics)) + 1;
    real x = place - (k - 1);
    return cubics[1, k] + x * (cubics[2, k] + x * (cubics[3, k] + x * cubics[4, k]));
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
  array[K] int block_of;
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
  matrix[4, 480] cubics;
  vector[nodes] tangents;
  for (k in 1:480) {
    vector[2] values;
    vector[2] slopes;
    for (side in 1:2) {
      real z = (k + side - 2) / 20.0 - 12;
      values[side] = log_i0e(z);
      slopes[side] = -exp(z + bessel_ratio_logs(z)[2]) / 20;
    }
    cubics[1, k] = values[1];
    cubics[2, k] = slopes[1];
    cubics[3, k] = 3 * (values[2] - values[1]) - 2 * slopes[1] - slopes[2];
    cubics[4, k] = 2 * (values[1] - values[2]) + slopes[1] + slopes[2];
  }
  for (k in 1:nodes) {
    tangents[k] = tan(pi() * ((k - 0.5) / nodes - 0.5));
  }
}
parameters {
  vector[K + 2 + (J > 0)] raw;
}
transformed parameters {
  vector[K + 3] point = factor * raw;
  real log_jacobian = 0;
  {
    real sharper = log1p_exp(fmin(centre[2] + point[2], z_limit)) - log1p_exp(centre[2]);
    real wider = log((inv_logit(-centre[3] - point[3]) + 1 / pull) / (inv_logit(-centre[3]) + 1 / pull));
    for (k in 1:(K + 3)) {
      real log_scale = funnels[k, 1] * sharper + funnels[k, 2] * wider;
      point[k] *= exp(log_scale);
      log_jacobian += log_scale;
    }
    // Each circle is cut opposite the posterior's centre, where the chains have least need to cross.
    for (k in circular) {
      log_jacobian += log_inv_logit(2 / pi() * point[k]) + log_inv_logit(-2 / pi() * point[k]);
      point[k] = pi() * tanh(point[k] / pi());
    }
    for (k in 1:(K + 3)) {
      point[k] += centre[k];
    }
  }
}
model {
  // These are loops because vector expressions take far longer to compile.
  vector[patterns] turns = combined(offset_design, point, offset_places);
  vector[N] u = combined(slope_design, point, slope_places);
  vector[levels] z = combined(sharpness_design, point, sharpness_places);
  vector[levels] kappa;
  real w = fmin(point[3], w_limit);
  real tau = exp(w);
  for (p in 1:patterns) {
    turns[p] += point[1];
  }
  for (l in 1:levels) {
    z[l] = fmin(fmax(z[l] + point[2], z_lowest), z_limit);
    kappa[l] = family == 1 ? blurred(exp(z[l]), blur) : inv_logit(z[l]);
  }

  if (cells > 0) {
    for (l in 1:levels) {
      target += -level_weights[l] * (kappa[l] + quick_log_i0e(log(kappa[l]), cubics) + log(2 * pi()));
    }
    for (j in 1:units) {
      real along = 0;
      real across = 0;
      for (c in subject_starts[j]:(subject_starts[j + 1] - 1)) {
        int first = cell_starts[c];
        int last = cell_starts[c + 1] - 1;
        // exp(-2i atan(u)) = 2 (even - i odd), which needs no trigonometry.
        vector[last - first + 1] even;
        vector[last - first + 1] odd;
        for (i in first:last) {
          real part = inv(1 + square(u[i]));
          even[i - first + 1] = levels > 1 ? kappa[level_of[i]] * (part - 0.5) : part - 0.5;
          odd[i - first + 1] = levels > 1 ? kappa[level_of[i]] * part * u[i] : part * u[i];
        }
        real x = dot_product(cosines[first:last], even) + dot_product(sines[first:last], odd);
        real y = dot_product(sines[first:last], even) - dot_product(cosines[first:last], odd);
        real cosine = cos(turns[cell_patterns[c]]);
        real sine = sin(turns[cell_patterns[c]]);
        along += x * cosine + y * sine;
        across += y * cosine - x * sine;
      }
      along *= levels > 1 ? 2 : 2 * kappa[1];
      across *= levels > 1 ? 2 : 2 * kappa[1];
      if (J == 0) {
        target += along;
      } else {
        // The subject's own direction integrates out, to I0(|S + tau|) / I0(tau).
        real length = hypot(along + tau, across);
        target += quick_log_i0e(log(length), cubics) + (along * (along + 2 * tau) + square(across)) / (length + tau);
      }
    }
  } else {
    int is_blurred = family == 1 && max(bin_widths) == 0;
    vector[N] t;
    vector[units] middle;
    vector[units] length;
    array[units] vector[nodes] log_terms;
    array[units] vector[nodes] log_guides;
    for (i in 1:N) {
      t[i] = angles[i] - turns[pattern_of[i]] - 2 * atan(u[i]);
    }
    // The nodes follow the von Mises that is most like each subject's own direction.
    for (j in 1:J) {
      for (step in 0:steps) {
        real x = tau;
        real y = 0;
        for (i in subject_starts[j]:(subject_starts[j + 1] - 1)) {
          real r = kappa[level_of[i]];
          real own = weights[i] * r;
          if (step > 0) {
            own *= 2 / (square(1 - r) + 2 * r * (blur + 0.25 ^ step + versine(t[i] - middle[j])));
          }
          x += own * cos(t[i]);
          y += own * sin(t[i]);
        }
        middle[j] = atan2(y, x);
        length[j] = hypot(x, y);
      }
    }
    for (k in 1:nodes) {
      vector[N] left = t;
      vector[B] each;
      vector[N] log_p;
      log_terms[1, k] = 0;
      for (j in 1:J) {
        real reach = tangents[k] * inv_sqrt(1 + length[j] / 2);
        real own = middle[j] + 2 * atan(reach);
        real log_step = log1p(square(tangents[k])) - log1p(square(reach));
        log_guides[j, k] = log_step - 2 * length[j] * square(reach) / (1 + square(reach));
        log_terms[j, k] = log_step - tau * versine(own);
        for (i in subject_starts[j]:(subject_starts[j + 1] - 1)) {
          left[i] -= own;
        }
      }
      for (run in 1:R) {
        int before = run_starts[run] - 1;
        int level = level_of[bin_rows[before + 1]];
        vector[run_starts[run + 1] - before - 1] found;
        for (b in 1:rows(found)) {
          found[b] = left[bin_rows[before + b]] + bin_shifts[before + b];
        }
        found = family_log_density(found, is_blurred ? log(kappa[level]) : z[level], family, bin_widths[before + 1],
                                   short_rule, long_rule);
        for (b in 1:rows(found)) {
          each[before + b] = found[b] + bin_log_weights[before + b];
        }
      }
      for (i in 1:N) {
        log_p[i] = each[first_bins[i]];
      }
      for (b in other_bins) {
        log_p[bin_rows[b]] = log_sum_exp(log_p[bin_rows[b]], each[b]);
      }
      for (i in 1:size(stratum_of)) {
        real circles = (angles[i] - left[i]) / (2 * pi());
        real down = fmin(fmax((z[level_of[i]] - table_from) / table_step, 0), table_rows - 1);
        log_p[i] -= looked_up(tables[stratum_of[i]], down, (circles - floor(circles)) * (table_columns - 1));
      }
      for (j in 1:units) {
        for (i in subject_starts[j]:(subject_starts[j + 1] - 1)) {
          log_terms[j, k] += weights[i] * log_p[i];
        }
      }
    }
    for (j in 1:units) {
      target += log_sum_exp(log_terms[j]);
      if (J > 0) {
        target += quick_log_i0e(log(length[j]), cubics) - log_sum_exp(log_guides[j]);
      }
    }
  }

  array[blocks] real squares = rep_array(1e-300, blocks);
  for (k in 1:K) {
    squares[block_of[k]] += square(point[3 + k]);
  }
  for (b in 1:blocks) {
    real extent = sqrt(squares[b]);
    if (wraps[b]) {
      real turn = abs(atan2(sin(extent), cos(extent)));
      target += log_sum_exp(-rates[b] * turn, -rates[b] * (2 * pi() - turn));
    } else {
      target += -rates[b] * extent;
    }
  }
  if (J > 0) {
    target += prior_log_density(point[3], 1, between_kinds, between_terms) - J * quick_log_i0e(w, cubics);
  }
  target += prior_log_density(point[2], family, kinds, terms) - expected_kappa * versine(point[1] - expected_mu)
            + log_jacobian;
}
