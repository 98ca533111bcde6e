# Run the concave paper's own sampler for spCN from two starts, on its proper binormal scenarios.
# From the repository's root: Rscript vignettes/jags_starts.R
suppressMessages(library(rjags))
n <- 1000
grid <- seq(0, 1, length.out = 100)
slopes <- c("pbn-low" = 0.7, "pbn-medium" = 0.45, "pbn-high" = 0.28)

area <- function(scenario, start) {
  # The affected group's exact quantiles, so that there is no sampling error.
  z <- pnorm(-(0.5 + qnorm((1:n - 0.5) / n)) / slopes[[scenario]])
  z <- pmin(pmax(z, 1e-15), 1 - 1e-15)
  u <- if (start == "near z") pmin(qnorm(z) + 0.1, 8.2) else rep(8.2, n)
  inits <- list(u = u, .RNG.name = "base::Mersenne-Twister", .RNG.seed = 1)
  model <- jags.model("benchmarks/peers/spcn.jags", list(z = z, n = n), inits, 1, 1000, quiet = TRUE)
  w <- jags.samples(model, "w", 1000, thin = 20, progress.bar = "none")$w
  mean(sapply(grid, function(t) mean(pmin(t / w, 1))))
}

runs <- expand.grid(scenario = names(slopes), start = c("near z", "near 1"), stringsAsFactors = FALSE)
runs$grid_auc <- round(mapply(area, runs$scenario, runs$start), 4)
write.csv(runs, "vignettes/results/jags_starts.csv", row.names = FALSE, quote = FALSE)
