# Writes late_entry.json: Rscript late_entry.R
library(survival)
numbers <- function(x) paste0("[", paste(format(as.numeric(x), digits = 15, trim = TRUE), collapse = ", "), "]")
at <- c(10, 50, 100, 300, 1000)
curve <- summary(survfit(Surv(start, stop, event) ~ 1, heart), times = at)$surv
cause <- factor(heart$event * (1 + (heart$age > 0)))
incidence <- summary(survfit(Surv(start, stop, cause) ~ 1, heart, id = id), times = at)$pstate[, 3]
fields <- list(times = at, survival = curve, second_incidence = incidence)
for (ties in c("efron", "breslow")) {
  fit <- coxph(Surv(start, stop, event) ~ age + year + surgery + transplant, heart, ties = ties, eps = 1e-11)
  fields[paste0(ties, c("_coefficients", "_errors", "_likelihood"))] <- list(coef(fit), sqrt(diag(vcov(fit))), fit$loglik[2])
}
lines <- paste0(' "', names(fields), '": ', sapply(fields, numbers))
lines <- c(paste0(' "versions": "R ', getRversion(), ", survival ", packageVersion("survival"), '"'), lines)
writeLines(c("{", paste(lines, collapse = ",\n"), "}"), "late_entry.json")
