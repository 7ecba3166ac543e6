# ./run snakemake --workflow-profile workflow/profiles/slurm
executor: slurm
jobs: 100
scheduler: greedy
keep-going: true
rerun-incomplete: true
retries: 1 # A second attempt gets twice the memory and time.
latency-wait: 30
# These take less time than the queue does, so they share allocations.
groups:
  tabulate: tables
  plot: figures
  sample: scoring
  score: scoring
group-components:
  tables: 8
  figures: 8
cores: 2
