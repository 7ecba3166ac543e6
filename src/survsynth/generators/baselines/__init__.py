"""SurvivalGAN's baselines, and the bootstrap as a control."""
