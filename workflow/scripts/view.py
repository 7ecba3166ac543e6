import pandas as pd

from survsynth.cohort.alignment import on_one_schema
from survsynth.papers.pipeline import archive
from survsynth.papers.pipeline.job import logged, write_rows
from survsynth.papers.studies.views import comparison_points
from survsynth.tasks.curve_points import curve_points

with logged(snakemake):
    run, seed, train, _ = next(archive.splits(snakemake.input.cohort, snakemake.params.runs))
    points = []
    for method, path in zip(snakemake.params.methods, snakemake.input.samples, strict=True):
        if isinstance(sample := archive.load(path)[run], str):
            points.append(curve_points(train.endpoint()).assign(rows="real", method=method))
        else:
            real, fake = on_one_schema(train, archive.unpacked(sample))
            points.append(comparison_points(real, fake, seed, snakemake.params.map_rows).assign(method=method))
    write_rows(pd.concat(points), snakemake.output[0], dataset=snakemake.wildcards.dataset)
