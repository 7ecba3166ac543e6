rule tabulate:
    input:
        rows=lambda w: TABLES[w.name].inputs,
    output:
        csv=report(
            "<results>/tables/{name}.csv",
            caption="../report/caption.rst",
            category="Tables",
            labels={"name": "{name}"},
        ),
        md="<results>/tables/{name}.md",
        tex="<results>/tables/{name}.tex",
    log:
        "<logs>/tabulate_rows/{name}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1500,
        runtime=15,
    params:
        code=code("tabulate_rows.py", lambda w: [maker_module(TABLES[w.name])]),
        maker=lambda w: TABLES[w.name].maker,
        caption=lambda w: TABLES[w.name].caption,
        options=lambda w: TABLES[w.name].options,
    script:
        "../scripts/tabulate_rows.py"


rule plot:
    input:
        rows=lambda w: OUTPUTS.figures[w.name].inputs,
    output:
        png=report(
            "<results>/figures/{name}.png",
            caption="../report/caption.rst",
            category="Figures",
            labels={"name": "{name}"},
        ),
        pdf="<results>/figures/{name}.pdf",
    log:
        "<logs>/plot/{name}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1500,
        runtime=15,
    params:
        code=code("plot.py", lambda w: [maker_module(OUTPUTS.figures[w.name])]),
        maker=lambda w: OUTPUTS.figures[w.name].maker,
        caption=lambda w: OUTPUTS.figures[w.name].caption,
        options=lambda w: OUTPUTS.figures[w.name].options,
    script:
        "../scripts/plot.py"


rule record_settings:
    output:
        "<results>/settings.json",
    log:
        "<logs>/record_settings.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1500,
        runtime=15,
    params:
        code=code("record_settings.py"),
        config=CONFIG.model_dump(mode="json"),
        estimators={key: list(spec) for key, spec in (PLAN.trained | PLAN.models).items()},
    script:
        "../scripts/record_settings.py"


rule tables:
    input:
        OUTPUTS.files("tables", OUTPUTS.tables, ["csv", "md", "tex"]),


rule figures:
    input:
        OUTPUTS.files("figures", OUTPUTS.figures, ["png", "pdf"]),


rule publish:
    input:
        files=OUTPUTS.files("tables", OUTPUTS.tables, ["csv", "md"])
        + OUTPUTS.files("figures", OUTPUTS.figures, ["png"])
        + [path for path in REFERENCE_TABLES if os.path.exists(path)],
    output:
        touch("<logs>/published"),
    log:
        "<logs>/publish.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1500,
        runtime=15,
    params:
        code=code("publish.py"),
        config=CONFIG.model_dump(mode="json"),
    script:
        "../scripts/publish.py"
