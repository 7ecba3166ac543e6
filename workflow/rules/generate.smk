rule prepare:
    input:
        files=lambda w: PLAN.cohort_files(w.dataset),
    output:
        COHORT,
    log:
        "<logs>/prepare/{dataset}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda w, input: int(1500 + 30 * input.size_mb),
        runtime=15,
    params:
        code=code("prepare.py"),
        settings=lambda w: PLAN.cohort_settings(w.dataset),
    script:
        "../scripts/prepare.py"


rule fit:
    input:
        cohort=COHORT,
        parts=lambda w: PLAN.part_files(w.dataset, PLAN.trained[w.name], w.runs),
    output:
        "<results>/models/{dataset}/{name}/{runs}.npz",
    log:
        "<logs>/fit/{dataset}/{name}/{runs}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
        gpu=lambda w: gpus_for([PLAN.trained[w.name]]),
    params:
        code=code("fit.py", lambda w: PLAN.trained[w.name].modules),
        spec=lambda w: list(PLAN.trained[w.name]),
    script:
        "../scripts/fit.py"


rule sample:
    input:
        cohort=COHORT,
        models=lambda w: PLAN.generator_files(w.dataset, w.method, w.runs),
    output:
        "<results>/samples/{dataset}/{method}/{runs}.npz",
    log:
        "<logs>/sample/{dataset}/{method}/{runs}.log",
    wildcard_constraints:
        method=r"(?!synthcity-)[\w-]+",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        code=code("sample.py", lambda w: PLAN.generators[w.method].modules),
        spec=lambda w: list(PLAN.generators[w.method]),
    script:
        "../scripts/sample.py"
