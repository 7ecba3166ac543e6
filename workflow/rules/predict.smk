rule simulate:
    output:
        "<results>/simulations/{name}/{model}/{runs}.csv",
    log:
        "<logs>/simulate/{name}/{model}/{runs}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1500,
        runtime=30,
    params:
        code=code("simulate.py", lambda w: PLAN.model_modules([w.model])),
        models=lambda w: PLAN.model_specs([w.model]),
    script:
        "../scripts/simulate.py"


rule cross_validate:
    input:
        cohort=COHORT,
    output:
        "<results>/validation/{dataset}/{model}.csv",
    log:
        "<logs>/cross_validate/{dataset}/{model}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
        gpu=lambda w: gpus_for([PLAN.models[w.model]]),
    params:
        code=code("cross_validate.py", lambda w: PLAN.model_modules([w.model])),
        spec=lambda w: list(PLAN.models[w.model]),
        folds=CONFIG.prediction.folds,
        seed=CONFIG.seeds[0],
    script:
        "../scripts/cross_validate.py"


rule follow_patient:
    output:
        "<results>/patient/curves.csv",
    log:
        "<logs>/follow_patient.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1500,
        runtime=15,
    params:
        code=code("follow_patient.py", lambda w: PLAN.model_modules(["dmgp"])),
        spec=lambda w: list(PLAN.models["dmgp"]),
    script:
        "../scripts/follow_patient.py"
