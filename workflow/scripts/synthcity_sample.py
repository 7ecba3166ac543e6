"""Fit one synthcity plugin and sample from it. Runs in synthcity's environment, so it imports nothing of ours.

    synthcity_sample.py TRAIN.csv OUT.csv PLUGIN OPTIONS_JSON SEED

TRAIN.csv is all numeric, with the columns `time` and `event`. Exit status 3 means that the plugin failed.
"""

import json
import os
import sys
import tempfile
import time
import traceback
from pathlib import Path

import pandas as pd
import torch
from synthcity.plugins import Plugins
from synthcity.plugins.core.dataloader import GenericDataLoader, SurvivalAnalysisDataLoader

train, out = pd.read_csv(sys.argv[1]), Path(sys.argv[2]).resolve()
name, options, seed = sys.argv[3], json.loads(sys.argv[4]), int(sys.argv[5])
torch.set_num_threads(1)
with tempfile.TemporaryDirectory() as workspace:
    os.chdir(workspace)  # synthcity writes its caches where it runs.
    if name.startswith("surv"):
        loader = SurvivalAnalysisDataLoader(train, target_column="event", time_to_event_column="time")
    else:
        loader = GenericDataLoader(train)
    plugin = Plugins().get(name, random_state=seed, **options)
    start = time.process_time()
    try:
        synthetic = plugin.fit(loader).generate(len(train), random_state=seed).dataframe()
    except (ValueError, RuntimeError):
        traceback.print_exc()
        sys.exit(3)
    print(f"\nsynthcity fitted and sampled in {time.process_time() - start:.1f} CPU seconds")
    synthetic.to_csv(out, index=False)
