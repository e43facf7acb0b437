// The continuous part of a PC prior, normalised, as a log density in z.
// `distance` is a family's (d, log |dd/dz|), and `largest` the supremum of d.
real pc_log_density(vector distance, data real rate, data real largest) {
  return log(rate) - log(-expm1(-rate * largest)) - rate * distance[1] + distance[2];
}
