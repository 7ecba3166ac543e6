rule score:
    input:
        cohort=COHORT,
        sample=lambda w: [] if w.method == "real" else f"{RESULTS}/samples/{w.dataset}/{w.method}/{w.runs}.npz",
    output:
        "<results>/scores/{dataset}/{method}/{runs}.csv",
    log:
        "<logs>/score/{dataset}/{method}/{runs}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
        gpu=lambda w: gpus_for(PLAN.models[name] for name in PLAN.downstream(w.dataset)),
    params:
        code=code("score.py", lambda w: PLAN.model_modules(PLAN.downstream(w.dataset))),
        models=lambda w: PLAN.model_specs(PLAN.downstream(w.dataset)),
        on_training=lambda w: PLAN.scored_on_training(w.method),
    script:
        "../scripts/score.py"


rule profile:
    input:
        cohort=COHORT,
        network=lambda w: PLAN.model_file(w.dataset, PLAN.censoring_network, w.runs),
    output:
        "<results>/profiles/{dataset}/{runs}.csv",
    log:
        "<logs>/profile/{dataset}/{runs}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        code=code("profile_cohort.py", lambda w: PLAN.censoring_network.modules),
    script:
        "../scripts/profile_cohort.py"


rule view:
    input:
        cohort=COHORT,
        samples=lambda w: [
            f"{RESULTS}/samples/{w.dataset}/{name}/{FIRST_BATCH}.npz" for name in PLAN.viewed_methods(w.dataset)
        ],
    output:
        "<results>/views/{dataset}.csv",
    log:
        "<logs>/view/{dataset}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        code=code("view.py"),
        methods=lambda w: PLAN.viewed_methods(w.dataset),
        runs=FIRST_BATCH,
        map_rows=lambda w: CONFIG.map_rows * (w.dataset in CONFIG.datasets),
    script:
        "../scripts/view.py"


rule predict_times:
    input:
        cohort=COHORT,
    output:
        "<results>/predicted-times/{dataset}.csv",
    log:
        "<logs>/predict_times/{dataset}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        code=code("predict_times.py", lambda w: PLAN.model_modules(CONFIG.time_models)),
        models=PLAN.model_specs(CONFIG.time_models),
        runs=FIRST_BATCH,
    script:
        "../scripts/predict_times.py"


rule infer:
    output:
        "<results>/inference/{method}/{runs}.csv",
    log:
        "<logs>/infer/{method}/{runs}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1500,
        runtime=60,
    params:
        code=code("infer.py", lambda w: PLAN.generators[w.method].modules),
        spec=lambda w: list(PLAN.generators[w.method]),
    script:
        "../scripts/infer.py"


rule spend_budgets:
    input:
        cohort=COHORT,
    output:
        "<results>/guarantees/{dataset}/{runs}.csv",
    log:
        "<logs>/spend_budgets/{dataset}/{runs}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        code=code("spend_budgets.py", lambda w: PLAN.guarantee_modules()),
        specs={name: list(spec) for name, spec in PLAN.guaranteed.items()},
        epsilons=CONFIG.guarantees.epsilons,
        cox=list(PLAN.methods.model("cox")),
    script:
        "../scripts/spend_budgets.py"


rule walk_histories:
    output:
        "<results>/histories/{dataset}/{runs}.csv",
    log:
        "<logs>/walk_histories/{dataset}/{runs}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1500,
        runtime=30,
    params:
        code=code("walk_histories.py"),
    script:
        "../scripts/walk_histories.py"
