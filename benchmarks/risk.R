# The CPU seconds that Score takes on the rows that risk.py wrote, and then its AUCs: Rscript risk.R FILE
suppressMessages({library(riskRegression); library(survival); library(prodlim)})
data.table::setDTthreads(1)
rows <- read.csv(commandArgs(TRUE)[1])
risks <- lapply(c(first = "first", second = "second"), function(name) as.matrix(rows[startsWith(names(rows), name)]))
seconds <- replicate(3, sum(system.time(
  found <<- Score(risks, Hist(time, event) ~ 1, rows[c("time", "event")], times = c(365, 730, 1460), cause = 1,
                  metrics = c("auc", "brier"), se.fit = TRUE, conservative = FALSE)
)[1:2]))
cat(min(seconds), format(found$AUC$score$AUC, digits = 15))
