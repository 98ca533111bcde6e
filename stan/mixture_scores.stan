/*
 * A mixture of normal distributions in each group, fitted to the scores.
 *
 *   score in group g  ~  sum_k weight[g, k] Normal(mu[g, k], sigma[g, k])
 *
 * Scores arrive as counts in cells. So the cost does not grow with the sample, rounded scores
 * get their exact likelihood, and no component gains by collapsing onto a tie.
 *
 * The prior is placed on a guide scale z, on which a group's scores are roughly standard normal:
 *
 *   score = centre + unit sinh(skew + bend z).
 *
 * There the components are laid out as in mixture.stan, with the overall mean `location` and
 * standard deviation exp(log_spread). Each is then carried to the scores by the tangent at its
 * mean. So in a long tail the components are expected to be far apart and wide. Their typical
 * width is held below 1 / 2.5 of their distance from the centre, or they would spill across it.
 */
functions {
  #include functions/curves.stanfunctions
  #include functions/mixtures.stanfunctions
  
  /** The log likelihood of counts in cells. A row of `edge` is (1, -score). */
  real log_likelihood(data vector count, data matrix edge, vector weight,
                      vector mu, vector sigma) {
    matrix[2, rows(mu)] line = append_row((mu ./ sigma)', inv(sigma)');
    // The kernel. Phi_approx is within 0.00014 of Phi, and much cheaper.
    vector[rows(edge)] above = Phi_approx(edge * line) * weight;
    return cells_log_likelihood(count, steps(with_ends(above)));
  }
  
  /** The probability of a score above each threshold, with both ends. */
  vector rates(vector threshold, vector weight, vector mu, vector sigma) {
    vector[rows(threshold)] rate = zeros_vector(rows(threshold));
    for (k in 1 : rows(mu)) {
      rate += weight[k] * Phi((mu[k] - threshold) * inv(sigma[k]));
    }
    return with_ends(rate);
  }
}
data {
  // Larger scores are more suspicious, and cells run from the largest down.
  int<lower=2> J_reference;
  vector<lower=0>[J_reference] reference; // reference subjects in each cell
  vector[J_reference - 1] reference_edge; // the scores between those cells
  int<lower=2> J_affected;
  vector<lower=0>[J_affected] affected;
  vector[J_affected - 1] affected_edge;
  
  vector[2] centre; // the guide scales: the reference group's, then the affected group's
  vector<lower=0>[2] unit;
  vector[2] skew;
  vector<lower=0>[2] bend;
  
  int<lower=1> N_curve; // the emitted curve's thresholds, from the largest down
  vector[N_curve] curve_node;
  
  int<lower=2> components; // K
  
  real<lower=0> location_sd;
  real<lower=0> log_spread_sd;
  real<lower=0> atom_sd;
  real<lower=0> log_width_sd;
  real<lower=0> weight_shape; // weight ~ Dirichlet(weight_shape, ..., weight_shape)
}
transformed data {
  int K = components;
  matrix[J_reference - 1, 2] edge_0;
  matrix[J_affected - 1, 2] edge_1;
  edge_0 = append_col(ones_vector(J_reference - 1), -reference_edge);
  edge_1 = append_col(ones_vector(J_affected - 1), -affected_edge);
  vector[2] error = inv_sqrt([sum(reference), sum(affected)]' + 1);
}
parameters {
  vector<multiplier=error>[2] location;
  vector<multiplier=error>[2] log_spread;
  array[2] vector[K] atom;
  array[2] vector[K] width_raw;
  array[2] simplex[K] weight;
}
transformed parameters {
  array[2] vector[K] mu;
  array[2] vector[K] sigma;
  for (g in 1 : 2) {
    vector[K] width = exp(log_width_sd * width_raw[g]);
    vector[K] base = atom_sd * (atom[g] - dot_product(weight[g], atom[g]));
    real variance_before = mixture_variance(weight[g], base, width);
    real scale = exp(log_spread[g]) * inv_sqrt(variance_before);
    vector[K] angle = skew[g] + bend[g] * (location[g] + scale * base);
    mu[g] = centre[g] + unit[g] * sinh(angle);
    vector[K] tangent = unit[g] * bend[g] * scale * cosh(angle);
    vector[K] excess = 2.5 * bend[g] * scale * tanh(angle);
    sigma[g] = width .* tangent ./ sqrt(1 + square(excess));
  }
}
model {
  location ~ normal(0, location_sd);
  log_spread ~ normal(0, log_spread_sd);
  for (g in 1 : 2) {
    atom[g] ~ std_normal();
    width_raw[g] ~ std_normal();
    target += (weight_shape - 1) * sum(log(weight[g])); // Dirichlet
  }
  
  target += log_likelihood(reference, edge_0, weight[1], mu[1], sigma[1]);
  target += log_likelihood(affected, edge_1, weight[2], mu[2], sigma[2]);
}
generated quantities {
  vector[N_curve + 2] fpr = rates(curve_node, weight[1], mu[1], sigma[1]);
  vector[N_curve + 2] tpr = rates(curve_node, weight[2], mu[2], sigma[2]);
  real auc = 0;
  for (k in 1 : K) {
    vector[K] z = (mu[2] - mu[1, k]) ./ hypot(sigma[2], sigma[1, k]);
    auc += weight[1, k] * dot_product(weight[2], Phi(z));
  }
}

