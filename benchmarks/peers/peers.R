# Time one job in an R package. Usage: Rscript peers.R JOB INPUT.json OUTPUT.json
# Loading packages, and summarising JAGS's draws, are not timed.
arguments <- commandArgs(trailingOnly = TRUE)
given <- jsonlite::fromJSON(arguments[2])
set.seed(given$seed)
rates <- c(0.05, 0.2, 0.5)

timed <- function(work) {
  time <- system.time(value <- work)
  list(value = value, cpu = time[["user.self"]] + time[["sys.self"]], wall = time[["elapsed"]])
}

# Four chains, 1,000 warm-up iterations each, and the concave paper's 5,000 draws in all.
run_jags <- function(variables, summarise, start = list()) {
  suppressMessages(library(rjags))
  inits <- lapply(1:4, function(chain) {
    c(start, .RNG.name = "base::Mersenne-Twister", .RNG.seed = 10 * given$seed + chain)
  })
  result <- timed({
    model <- jags.model(given$file, given$data, inits, 4, n.adapt = 1000, quiet = TRUE)
    # JAGS skips those iterations if none of its samplers adapts.
    if (model$iter() < 1000) update(model, 1000 - model$iter(), progress.bar = "none")
    jags.samples(model, variables, 1250, progress.bar = "none")
  })
  result$value <- summarise(result$value) # quantity, draw, chain
  result
}

concave <- function() {
  z <- given$data$z
  run_jags("w", start = list(u = qnorm((1 + z) / 2)), function(draws) {
    apply(draws$w, 2:3, function(w) c(1 - mean(w) / 2, sapply(rates, function(t) mean(pmin(t / w, 1)))))
  })
}

mixture <- function() {
  run_jags(c("weight", "mu", "tau"), function(draws) {
    both <- array(unlist(lapply(draws[c("weight", "mu", "tau")], c)), c(dim(draws$mu), 3))
    apply(both, 3:4, function(x) {
      p <- x[, , 1]; mu <- x[, , 2]; sd <- x[, , 3]^-0.5
      above <- function(cut, g) sum(p[g, ] * pnorm(cut, mu[g, ], sd[g, ], lower.tail = FALSE))
      z <- outer(mu[2, ], mu[1, ], "-") / sqrt(outer(sd[2, ]^2, sd[1, ]^2, "+"))
      cuts <- sapply(rates, function(t) uniroot(function(c) above(c, 1) - t, c(-50, 50), tol = 1e-6)$root)
      c(sum(outer(p[2, ], p[1, ]) * pnorm(z)), sapply(cuts, above, 2))
    })
  })
}

curve_of <- function(status, marker) pROC::roc(status, marker, direction = "<", quiet = TRUE)

band <- function() {
  loadNamespace("pROC")
  timed(dim(pROC::ci.se(
    curve_of(given$status, given$marker), seq(0, 1, 0.01), boot.n = 2000, progress = "none"
  )))
}

mg <- function() {
  suppressMessages(library(mclust))
  loadNamespace("pROC")
  timed({
    fits <- lapply(split(given$marker, given$status), Mclust, verbose = FALSE)
    curves <- replicate(1000, {
      scores <- lapply(fits, function(fit) sim(fit$modelName, fit$parameters, fit$n)[, 2])
      curve <- curve_of(rep(0:1, lengths(scores)), unlist(scores, use.names = FALSE))
      c(curve$auc, approx(1 - curve$specificities, curve$sensitivities, seq(0, 1, 0.01), ties = max)$y)
    })
    apply(curves, 1, quantile, c(0.025, 0.975))
  })
}

jsonlite::write_json(get(arguments[1])(), arguments[3], digits = NA, auto_unbox = TRUE)
