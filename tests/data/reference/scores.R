# Writes scores.csv and errors.csv: Rscript scores.R
# The scored models are the stored Fine-Gray predictions for the test rows, and a coarse copy that has ties.
suppressMessages({library(riskRegression); library(survival); library(cmprsk); library(prodlim)})
scores <- errors <- NULL
for (cohort in c("melanoma", "mgus2", "pbc")) {
  rows <- read.csv(paste0(cohort, ".csv"))
  train <- rows[rows$split == "train", ]
  test <- rows[rows$split == "test", ]
  predicted <- read.csv(paste0(cohort, "_fg_pred.csv"))
  x <- as.matrix(train[setdiff(names(train), c("time", "event", "split"))])
  for (cause in 1:2) {
    risk <- as.matrix(predicted[startsWith(names(predicted), paste0("cif", cause))])
    horizons <- as.numeric(sub(".*_t", "", colnames(risk)))
    # This version's standard error of the AUC takes code 1 for the cases, whatever `cause` says.
    test$code <- ifelse(test$event == 0, 0, ifelse(test$event == cause, 1, 2))
    found <- Score(list(exact = risk, coarse = floor(risk * 20) / 20), Hist(time, code) ~ 1, test,
                   times = horizons, cause = 1, metrics = c("auc", "brier"), conservative = FALSE)
    for (metric in c("AUC", "Brier")) {
      own <- found[[metric]]$score
      pairs <- found[[metric]]$contrasts[reference == "exact"]
      scores <- rbind(scores, data.frame(
        cohort, cause, metric, model = c(as.character(own$model), rep("difference", nrow(pairs))),
        horizon = c(own$times, pairs$times), value = c(own[[metric]], pairs[[paste0("delta.", metric)]]),
        se = c(own$se, pairs$se)
      ))
    }
    cox <- coxph(Surv(train$time, train$event == cause) ~ x, eps = 1e-11)
    gray <- crr(train$time, train$event, x, failcode = cause, gtol = 1e-12, maxiter = 100)
    errors <- rbind(errors, data.frame(
      cohort, cause, model = rep(c("cox", "fine-gray"), each = ncol(x)), term = colnames(x),
      coefficient = c(coef(cox), gray$coef), se = sqrt(c(diag(vcov(cox)), diag(gray$var))), row.names = NULL
    ))
  }
}
versions <- sapply(c("riskRegression", "survival", "cmprsk"), function(name) paste(name, packageVersion(name)))
heading <- paste0("# R ", getRversion(), ", ", paste(versions, collapse = ", "))
for (name in c("scores", "errors")) {
  writeLines(c(heading, capture.output(write.csv(get(name), row.names = FALSE, quote = FALSE))), paste0(name, ".csv"))
}
