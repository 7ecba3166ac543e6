# Only for `--sdm conda`. The default run needs no conda.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
