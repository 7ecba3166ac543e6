"""SurvivalGAN (Norcliffe et al. 2023): covariates given a condition, then a time given the covariates."""
