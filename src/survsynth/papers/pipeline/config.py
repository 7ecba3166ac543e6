"""The workflow's config, typed once. workflow/schemas/config.schema.json is derived from it."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, StringConstraints

from survsynth.cohort.declaration import Levels
from survsynth.core.settings import Settings

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][\w-]*$")]
Options = dict[str, Any]


class OwnCohort(Settings):
    path: str
    recipe: Literal["metabric"] | None = None
    time: str | None = None
    event: str | None = None
    censored: Levels = ()
    dictionary: str | None = None
    source: str = ""  # Where to obtain the file, for the message if it is missing.


class Method(Settings):
    label: str = ""
    generator: str | None = None  # The method's own name if not given.
    like: Name | None = None  # Another method, whose generator and options this one changes.
    options: Options = {}
    guard: bool = False


class Groups(Settings):
    comparison: list[Name]
    ablations: list[Name]
    censoring: list[Name]
    vae: list[Name]
    gmm: list[Name]


class Competing(Settings):
    datasets: list[Name]
    methods: list[Name]
    downstream: list[str]


class Prediction(Settings):
    models: list[str]
    simulations: list[Literal["A", "B"]]
    repeats: PositiveInt
    datasets: list[Name]
    folds: int = Field(ge=2)


class Inference(Settings):
    methods: list[Name]
    repeats: PositiveInt


class Guarantees(Settings):
    datasets: list[Name]
    methods: list[Name]
    epsilons: list[PositiveFloat] = Field(min_length=1)


class Reference(Settings):
    datasets: list[Name]
    methods: list[Name]
    seeds: list[NonNegativeInt] = Field(min_length=1)


class Config(Settings):
    results: str
    publish_to: str | None
    beside: str | None
    seeds: list[NonNegativeInt] = Field(min_length=1)
    folds: list[Literal[0, 1, 2]] = Field(min_length=1)
    runs_per_job: PositiveInt
    row_limit: PositiveInt | None
    datasets: list[Name]
    cohorts: dict[Name, OwnCohort]
    groups: Groups
    downstream: list[str]
    time_models: list[str]
    ablations_scored_on: Literal["test", "training"]
    map_rows: NonNegativeInt
    competing: Competing
    prediction: Prediction
    inference: Inference
    guarantees: Guarantees
    histories: list[Name]
    reference: Reference
    methods: dict[Name, Method]
    model_options: dict[str, Options]
    training: Options
