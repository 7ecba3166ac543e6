# AIDS with five seeds and every method of Tables 1 and 2, and a few DMGP repeats.
results: results/quick
datasets: [aids]
groups: {ablations: [], censoring: [], vae: [], gmm: []}
time_models: []
competing: {datasets: []}
prediction: {repeats: 5, datasets: []}
inference: {methods: []}
guarantees: {datasets: []}
histories: []
reference: {datasets: [aids]}
