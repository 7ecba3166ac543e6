# Every method, table and figure, on 240 rows and ten training steps. Its numbers mean nothing.
results: results/smoke
seeds: [0]
row_limit: 240
datasets: [mgus2]
map_rows: 30
competing: {datasets: [mgus2], downstream: [cox, deephit]}
prediction: {repeats: 2, simulations: [B], datasets: [mgus2], folds: 2}
inference: {repeats: 3}
guarantees: {datasets: [mgus2], epsilons: [1, 4]}
histories: [heart]
reference: {datasets: [mgus2]}
training: {max_steps: 10}
