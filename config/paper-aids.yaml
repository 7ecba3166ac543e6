# Lay this over paper.yaml: the literal protocol on AIDS alone, for five seeds and one fold.
results: results/paper-aids
publish_to: results/published/paper-aids
beside: results/published/tables/printed-and-ours.csv
folds: [0]
runs_per_job: 5
datasets: [aids]
groups:
  comparison: [survivalgan-paper, privbayes, adsgan, ctgan, tvae, nflows]
  vae: [survivalgan-paper, survivalvae]
time_models: []
competing: {datasets: []}
prediction: {simulations: [], datasets: []}
inference: {methods: []}
guarantees: {datasets: []}
histories: []
