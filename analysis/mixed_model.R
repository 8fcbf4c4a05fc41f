# Fit a linear mixed-effects model to the trials that counted in an analysis, with lme4.
#
# Usage: Rscript analysis/mixed_model.R RESULTS [FIXED] [SLOPES]
# As in: Rscript analysis/mixed_model.R results "congruency * age_group" congruency
#
# RESULTS is the --out folder of `khromix analyze`. Each participant has an intercept and the
# SLOPES; give 1 for none. Each level is set against the first in the alphabet.

given <- commandArgs(trailingOnly = TRUE)
if (length(given) == 0) stop("Give the folder that `khromix analyze` wrote.", call. = FALSE)
options <- replace(c("", "congruency", "congruency"), seq_along(given), given)
file <- if (dir.exists(options[1])) file.path(options[1], "analysed_trials.csv") else options[1]

# Only an empty cell is missing, as NA may be a participant or a group.
trials <- read.csv(file, colClasses = c(participant = "character"), na.strings = "", encoding = "UTF-8")
trials <- trials[is.na(trials$excluded), ]
if (any(trials$simulated == 1)) cat("SIMULATED DATA\n")
if (length(unique(trials$task)) > 1 && !grepl("task", options[2])) {
  cat('The tasks are pooled. To tell them apart, give "task * congruency" as FIXED.\n')
}

# lmerTest adds degrees of freedom and p values to lme4's fit.
fit <- if (requireNamespace("lmerTest", quietly = TRUE)) lmerTest::lmer else lme4::lmer
formula <- as.formula(sprintf("rt_ms ~ %s + (%s | participant)", options[2], options[3]))
print(summary(fit(formula, trials)), correlation = FALSE)
