# The papers' literal protocol: printed epochs with no early stopping, all three folds, cumulative ablations,
# Table 3 on the training rows, and 1,000 DMGP repeats.
results: results/paper
folds: [0, 1, 2]
runs_per_job: 1
ablations_scored_on: training
groups:
  ablations:
    - survivalgan-paper
    - without-time-regressor
    - without-imbalanced-sampling
    - without-temporal-sampling
    - without-conditional-gan
    - cumulative-time-regressor
    - cumulative-imbalanced-sampling
    - cumulative-temporal-sampling
    - cascade
prediction: {repeats: 1000}

methods:
  survivalgan:
    options:
      covariate_options: &table-6
        {epochs: 1500, max_steps: null, patience: null, batch_size: 500, average: 0, generator_pace: 1}
      survival_options: &deephit {average: 0, check_every: 1000000}
  # The authors' code also turns the condition off in each ablation.
  cumulative-time-regressor:
    {label: "without condition or time regressor", like: without-time-regressor, options: {condition: none}}
  cumulative-imbalanced-sampling:
    {label: "without condition or imbalanced sampling", like: without-imbalanced-sampling, options: {condition: none}}
  cumulative-temporal-sampling:
    {label: "without condition or temporal sampling", like: without-temporal-sampling, options: {condition: none}}
  # These two take none of the GAN's settings.
  survivalvae:
    like: null
    options:
      <<: &paper {condition: all, time: point, survival_options: *deephit}
      covariate_options: &tvae
        <<: &table-8 {epochs: 300, max_steps: null, patience: null, batch_size: 500, average: 0}
        learning_rate: 1.0e-3
        embedding: 128
  survivalgmm: {like: null, options: *paper}
  adsgan: {options: *table-6}
  ctgan: {options: {<<: *table-8, learning_rate: 2.0e-4, generator_pace: 1, cooling: 1, pack: 10}}
  tvae: {options: *tvae}
  nflows:
    options: {<<: *table-8, epochs: 500, blocks: 1, dropout: 0.1, batch_size: 100, learning_rate: 1.0e-3}

model_options:
  deephit: {<<: *deephit, durations: 1000}
