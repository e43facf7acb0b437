// The data of a model with one mode: its family, its angles, its loss and its priors.
int<lower=1> family;
real<lower=0> sharpening;
real z_limit;

// Distinct angles with their counts, or nodes whose weights give the same sums. Exact von Mises data pass none.
int<lower=0> K;
int<lower=1> grids;
matrix[K, 3 * grids] bins;
vector[K] weights;
int<lower=0> A;
int<lower=1> S;
matrix[A, 2 + S] arcs;
vector[S] shares;
matrix[5, 2] short_rule;
matrix[14, 2] long_rule;
real<lower=0> eta;

// The beta-loss takes the place of the log likelihood unless beta is 1. Exact angles have 0 even bins.
real<lower=0> beta;
int<lower=0> even_bins;
int<lower=1> near_bins;
real bin_centre;
matrix[48, 2] power_rule;
// Where bins are uneven or unevenly watched, its integral is a sum over every value that could be recorded.
int<lower=0> O;
matrix[O, 3 * grids] outcomes;
vector[O] outcome_weights;

int<lower=1> C;
array[C] int<lower=1, upper=5> kinds;
matrix[C, 3] terms;
real expected_mu;
real<lower=0> expected_kappa;
