# Snakemake reads this by itself, and looks for it only here.
cores: all
keep-going: true
rerun-incomplete: true
scheduler: greedy # Every job takes one core, so the default solver has nothing to gain for its time.
