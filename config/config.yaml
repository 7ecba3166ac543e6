# Everything. Other files in this folder change it; README.md here explains each key.
results: results
publish_to: null
beside: null
seeds: [0, 1, 2, 3, 4]
folds: [0]
runs_per_job: 5
row_limit: null

datasets: [aids, nafld, support, flchain, ovarian]
cohorts: {}
groups:
  comparison: [cascade, survivalgan, survivalgan-paper, privbayes, adsgan, ctgan, tvae, nflows, bootstrap]
  ablations:
    - survivalgan-paper
    - without-time-regressor
    - without-imbalanced-sampling
    - without-temporal-sampling
    - without-conditional-gan
    - untrained-gan
    - cascade
  censoring: [survivalgan-paper, censoring-network, cascade]
  vae: [survivalgan-paper, survivalvae, ctgan, tvae, cascade]
  gmm: [survivalgan-paper, survivalgmm, cascade]
downstream: [cox, xgboost-aft, forest, deephit]
time_models: [cox, weibull, xgboost-aft, forest, deephit, date]
ablations_scored_on: test
map_rows: 400

competing:
  datasets: [flchain-causes, mgus2, rotterdam]
  methods: [cascade, survivalgan, survivalgan-dmgp, privbayes, adsgan, ctgan, tvae, nflows, bootstrap]
  downstream: [cox, fine-gray, deephit, dmgp]

prediction:
  models: [dmgp, mgp, cox, fine-gray, threshold, deephit]
  simulations: [A, B]
  repeats: 100
  datasets: [flchain-causes, mgus2, rotterdam]
  folds: 10

inference:
  methods: [cascade]
  repeats: 1000

guarantees:
  datasets: [nafld, flchain, rotterdam]
  methods: [private, privbayes]
  epsilons: [0.5, 1, 2, 4, 8]

histories: [pbcseq, heart, cgd, csl, epileptic]

reference:
  datasets: [aids, flchain]
  seeds: [0]
  methods:
    - cascade
    - survivalgan
    - survivalgan-paper
    - synthcity-survival_gan
    - adsgan
    - synthcity-adsgan
    - ctgan
    - synthcity-ctgan
    - tvae
    - synthcity-tvae
    - nflows
    - synthcity-nflow

methods:
  cascade: {label: cascade (guarded), guard: true}
  survivalgan: {label: SurvivalGAN}
  survivalgan-dmgp: {label: SurvivalGAN with DMGP, like: survivalgan, options: {survival: dmgp}}
  survivalgan-paper: {label: SurvivalGAN (paper), like: survivalgan, options: {condition: all, time: point}}
  without-time-regressor: {label: without time regressor, like: survivalgan-paper, options: {time_model: date}}
  without-imbalanced-sampling: {label: without imbalanced sampling, like: survivalgan-paper, options: {sampling: none}}
  without-temporal-sampling: {label: without temporal sampling, like: survivalgan-paper, options: {sampling: event}}
  without-conditional-gan: {label: without conditional GAN, like: survivalgan-paper, options: {condition: none}}
  untrained-gan: {label: with an untrained GAN, like: survivalgan-paper, options: {covariate_options: {max_steps: 1}}}
  censoring-network: {label: with censoring network, like: survivalgan-paper, options: {censoring_network: true}}
  survivalvae: {label: SurvivalVAE, like: survivalgan-paper, options: {covariates: vae}}
  survivalgmm: {label: SurvivalGMM, like: survivalgan-paper, options: {covariates: gmm}}
  privbayes: {label: PrivBayes}
  adsgan: {label: ADS-GAN}
  ctgan: {label: CTGAN}
  tvae: {label: TVAE}
  nflows: {label: NFlows}
  bootstrap: {label: Bootstrap (control)}
  # synthcity's plugins, with the settings of the paper's Tables 6 and 8.
  synthcity-survival_gan:
    label: synthcity SurvivalGAN
    options: &table-6
      n_iter: 1500
      generator_n_layers_hidden: 3
      generator_n_units_hidden: 250
      generator_nonlin: tanh
      discriminator_n_units_hidden: 250
      batch_size: 500
      encoder_max_clusters: 10
  synthcity-adsgan: {label: synthcity ADS-GAN, options: *table-6}
  synthcity-ctgan:
    label: synthcity CTGAN
    options:
      n_iter: 300
      generator_n_units_hidden: 256
      discriminator_n_units_hidden: 256
      lr: 2.0e-4
      weight_decay: 1.0e-6
      batch_size: 500
  synthcity-tvae:
    label: synthcity TVAE
    options:
      n_iter: 300
      n_units_embedding: 128
      encoder_n_layers_hidden: 2
      encoder_n_units_hidden: 128
      decoder_n_layers_hidden: 2
      decoder_n_units_hidden: 128
      batch_size: 500
      loss_factor: 2
  synthcity-nflow:
    label: synthcity NFlows
    options: {n_iter: 500, batch_size: 100, base_transform_type: affine-coupling}

model_options:
  cox: {ties: breslow}
training: {}
