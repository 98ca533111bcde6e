/*
 * ROC curves that depend on covariates, and curves in a known order.
 *
 * The pooled values are cut into J categories, most indicative of disease first. At covariates x,
 * flagging the first j of them has the false-positive rate
 *
 *   t_j(x) = Phi((cut_j + x' location) / exp(x' log_scale)).
 *
 * The cuts are unknown, so this is a location-scale model after any increasing transformation
 * of the marker. A subject falls in category j with probability
 *
 *   t_j(x) - t_{j-1}(x)                          if unaffected,
 *   ROC(t_j(x) | x) - ROC(t_{j-1}(x) | x)        if affected.
 *
 * The curve comes from a mixture of K normals. If it is concave, placement values are
 * Uniform(0, W) and the mixture is that of logit(W). If not, it is that of the affected group
 * itself. Covariates move the mixture and stretch it:
 *
 *   separation(x) = separation + x' effect + stage' step,    close to probit(AUC)
 *   log spread(x) = log_spread + x' spread_effect,           levelling off at spread_limit.
 *
 * That limit keeps a subject with outlying covariates from having a degenerate curve, and
 * scale_reach does the same for the unaffected scale. The steps between ordered stages are
 * positive and leave the spread alone, so each stage's curve lies above the last one's at every
 * false-positive rate. The priors are in the model block.
 */
functions {
  #include functions/curves.stanfunctions
  #include functions/mixtures.stanfunctions
  #include functions/regression.stanfunctions
}
data {
  int<lower=3> J; // categories
  int<lower=0> P; // columns that act on the unaffected distribution
  int<lower=0> Q; // columns that act on the curve
  int<lower=0> S; // steps between ordered stages
  
  // A row stands for `count` independent subjects of one category. Columns are centred and
  // whitened, so that priors have no units: the P among the unaffected, the Q among the affected.
  // The default's last columns let a straight line bend. They are smaller, which narrows their priors.
  int<lower=1> N0; // unaffected rows
  array[N0] int<lower=1, upper=J> category0;
  vector<lower=0>[N0] count0;
  matrix[N0, P] x0;
  int<lower=1> N1; // affected rows
  array[N1] int<lower=1, upper=J> category1;
  vector<lower=0>[N1] count1;
  matrix[N1, P] x1;
  matrix[N1, Q] curve_x;
  matrix[N1, S] stage; // whether each step has been passed, centred
  
  int<lower=0, upper=1> concave;
  int<lower=1> components; // K
  
  real separation_mean; // the priors' settings
  real<lower=0> separation_sd;
  real log_spread_mean;
  real<lower=0> log_spread_sd;
  real<lower=0> location_sd;
  real<lower=0> log_scale_sd;
  real<lower=0> scale_reach;
  real<lower=0> effect_sd;
  real<lower=0> spread_effect_sd;
  real<lower=0> spread_limit;
  real<lower=0> step_sd;
  real<lower=0> atom_sd;
  real<lower=0> log_weight_sd;
  real<lower=1> width_ratio; // widest component over narrowest: gives logit(W) its long tails
  real<lower=0> middle_sd;
  real<lower=0> cut_range; // what the cuts are expected to span, in unaffected SDs
  real<lower=0> log_gap_sd;
  
  vector[J - 1] cut_guess; // these only centre and scale the sampler's coordinates
  vector[P] location_guess;
  real separation_guess;
  
  // The rest says what to emit, and is empty while sampling.
  // R curves, each the average over its profiles of covariates:
  int<lower=0> R;
  int<lower=0> G; // profiles
  array[G] int<lower=1, upper=R> profile_curve;
  vector<lower=0>[G] profile_count; // the affected subjects that each stands for
  matrix[G, P] profile_x0;
  matrix[G, Q] profile_x;
  matrix[G, S] profile_stage;
  int<lower=0> N_tie; // categories that the curves cross in a straight line, for half credit
  array[N_tie] int<lower=1, upper=J> tie;
  int<lower=0> N_curve; // the curves' nodes, without the ends
  vector<lower=0, upper=1>[N_curve] curve_fpr;
  // The fpr of T thresholds:
  int<lower=0> T;
  matrix[T, J - 1] threshold_cuts; // each as a weighted mean of the cuts
  vector[P] threshold_x; // the covariates at which they apply
  // Where U subjects lie among those with their covariates, for the checks of fit:
  int<lower=0> U;
  vector<lower=0, upper=1>[U] subject_affected; // 1 if affected, 0 if not
  array[U] int<lower=1, upper=J> subject_category;
  array[U] int<lower=1, upper=J - 2> subject_cut; // the cut before each value
  vector[U] subject_along; // how far the value is towards the next cut
  matrix[U, P] subject_x;
  matrix[U, Q] subject_curve_x;
  matrix[U, S] subject_stage;
}
transformed data {
  int K = components;
  vector[K] kernel = exp(log(width_ratio) * linspaced_vector(K, -0.5, 0.5));
  real outer = 1e4; // the two outer edges: as good as infinite, which would have no gradient
  vector[N_curve] curve_node = probit(curve_fpr);
  
  // Rough posterior SDs, which scale the sampler's coordinates: 1 / sqrt(subjects).
  vector[J] size0 = rep_vector(0, J);
  for (i in 1 : N0) {
    size0[category0[i]] += count0[i];
  }
  vector[J] size = size0;
  for (i in 1 : N1) {
    size[category1[i]] += count1[i];
  }
  real unit0 = inv_sqrt(sum(count0));
  real unit1 = inv_sqrt(sum(count1));
  vector[P] location_unit = coefficient_unit(x0, count0, location_sd);
  vector[P] scale_unit = coefficient_unit(x0, count0, log_scale_sd);
  vector[Q] effect_unit = coefficient_unit(curve_x, count1, effect_sd);
  vector[Q] spread_unit = coefficient_unit(curve_x, count1, spread_effect_sd);
  vector[J - 2] gap_unit = inv_sqrt(size[2 : J - 1]);
  
  // Cuts with unaffected subjects on both sides are well fixed, however far off the affected lie.
  row_vector[J - 1] share = sqrt(size0[1 : J - 1] .* size0[2 : J])' + 1e-6;
  share /= sum(share);
  real middle_guess = share * cut_guess;
  vector[J - 2] log_gap_guess = log(steps(cut_guess));
}
parameters {
  real<offset=middle_guess, multiplier=unit0> middle; // the cuts' weighted mean
  vector<offset=log_gap_guess, multiplier=gap_unit>[J - 2] log_gap; // between the cuts
  vector<offset=location_guess, multiplier=location_unit>[P] location;
  vector<multiplier=scale_unit>[P] log_scale;
  real<offset=separation_guess, multiplier=hypot(unit0, unit1)> separation;
  real<offset=log_spread_mean, multiplier=2 * hypot(unit0, unit1)> log_spread;
  vector<multiplier=effect_unit>[Q] effect;
  vector<multiplier=spread_unit>[Q] spread_effect;
  vector<lower=0>[S] step_raw;
  vector[K] atom; // the components' means, before scaling
  vector[K] weight_raw;
}
transformed parameters {
  vector[J + 1] edge; // the cuts, and both ends
  vector[S] step = step_sd * step_raw;
  vector[K] weight = softmax(log_weight_sd * weight_raw);
  vector[K] centre; // of the mixture, scaled to mean 0 and variance 1
  vector[K] width;
  {
    vector[J - 1] reached = append_row(0, cumulative_sum(exp(log_gap)));
    vector[J - 1] cuts = reached + (middle - share * reached);
    edge = append_row(-outer, append_row(cuts, outer));
    real unit = inv_sqrt(mixture_variance(weight, atom_sd * atom, kernel));
    centre = unit * atom_sd * (atom - dot_product(weight, atom));
    width = unit * kernel;
  }
}
model {
  // Nearly flat, which makes the likelihood close to the probability of the observed order.
  middle ~ normal(0, middle_sd);
  log_gap ~ normal(log(cut_range / J), log_gap_sd);
  
  location ~ normal(0, location_sd);
  log_scale ~ normal(0, log_scale_sd);
  separation ~ normal(separation_mean, separation_sd);
  log_spread ~ normal(log_spread_mean, log_spread_sd);
  effect ~ normal(0, effect_sd);
  spread_effect ~ normal(0, spread_effect_sd);
  step_raw ~ std_normal();
  atom ~ std_normal();
  weight_raw ~ std_normal();
  
  // The two columns are where each subject's category starts and ends.
  matrix[N0, 2] z0 = probit_fpr(category_edges(edge, category0), x0,
                                location, log_scale, scale_reach);
  matrix[N0, 2] fpr0 = Phi_approx(z0);
  target += cells_log_likelihood(count0, col(fpr0, 2) - col(fpr0, 1));
  
  matrix[N1, 2] z1 = probit_fpr(category_edges(edge, category1), x1,
                                location, log_scale, scale_reach);
  vector[N1] separation1 = separation + curve_x * effect + stage * step;
  vector[N1] spread1 = spread_at(curve_x, log_spread, spread_effect,
                                 spread_limit);
  matrix[N1, 2] tpr1 = shifted_tpr(concave, z1, separation1, spread1, weight,
                                   centre, width);
  target += cells_log_likelihood(count1, col(tpr1, 2) - col(tpr1, 1));
}
generated quantities {
  vector[R] auc;
  vector[R == 1 ? N_curve + 2 : 0] tpr;
  if (R > 0) {
    vector[G] separations = separation + profile_x * effect
                            + profile_stage * step;
    vector[G] spreads = spread_at(profile_x, log_spread, spread_effect,
                                  spread_limit);
    matrix[G, N_curve] curves = shifted_tpr(concave,
                                            rep_matrix(curve_node', G),
                                            separations, spreads, weight,
                                            centre, width);
    for (i in 1 : N_tie) {
      matrix[G, 2] z = probit_fpr(category_edges(edge, rep_array(tie[i], G)),
                                  profile_x0, location, log_scale,
                                  scale_reach);
      matrix[G, 2] height = shifted_tpr(concave, z, separations, spreads,
                                        weight, centre, width);
      matrix[G, 2] fpr = Phi_approx(z);
      curves = straightened(rep_matrix(curve_fpr', G), curves, fpr, height);
    }
    // A Bayesian bootstrap carries the uncertainty of the covariates' own distribution.
    matrix[R, G] drawn = rep_matrix(0, R, G);
    for (g in 1 : G) {
      drawn[profile_curve[g], g] = gamma_rng(profile_count[g], 1);
    }
    matrix[R, N_curve] total = drawn * curves;
    for (r in 1 : R) {
      vector[N_curve + 2] average = with_ends(total[r]' / sum(drawn[r]));
      auc[r] = area(with_ends(curve_fpr), average);
      if (R == 1) {
        tpr = average;
      }
    }
  }
  
  vector[T] threshold_fpr;
  if (T > 0) {
    matrix[1, T] cuts = to_matrix((threshold_cuts * edge[2 : J])');
    matrix[1, T] z = probit_fpr(cuts, to_matrix(threshold_x'), location,
                                log_scale, scale_reach);
    threshold_fpr = to_vector(Phi_approx(z));
  }
  
  vector[U] standardised; // probit(fpr) at each subject's value and covariates
  matrix[U, 2] category_ends; // as rates of each subject's own group
  if (U > 0) {
    matrix[U, 2] around = category_edges(edge[2 : J], subject_cut);
    vector[U] value = col(around, 1)
                      + subject_along .* (col(around, 2) - col(around, 1));
    matrix[U, 1] score = probit_fpr(to_matrix(value), subject_x, location,
                                    log_scale, scale_reach);
    standardised = to_vector(score);
    
    matrix[U, 2] z = probit_fpr(category_edges(edge, subject_category),
                                subject_x, location, log_scale, scale_reach);
    vector[U] separations = separation + subject_curve_x * effect
                            + subject_stage * step;
    vector[U] spreads = spread_at(subject_curve_x, log_spread, spread_effect,
                                  spread_limit);
    matrix[U, 2] tprs = shifted_tpr(concave, z, separations, spreads, weight,
                                    centre, width);
    matrix[U, 2] fprs = Phi_approx(z);
    category_ends = fprs + rep_matrix(subject_affected, 2) .* (tprs - fprs);
  }
}

