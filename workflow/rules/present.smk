rule tabulate:
    input:
        rows=lambda w: TABLES[w.name].inputs,
        code=code("tabulate_rows.py", lambda w: [maker_module(TABLES[w.name])]),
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
        maker=lambda w: TABLES[w.name].maker,
        caption=lambda w: TABLES[w.name].caption,
        options=lambda w: TABLES[w.name].options,
    script:
        "../scripts/tabulate_rows.py"


rule plot:
    input:
        rows=lambda w: OUTPUTS.figures[w.name].inputs,
        code=code("plot.py", lambda w: [maker_module(OUTPUTS.figures[w.name])]),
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
        maker=lambda w: OUTPUTS.figures[w.name].maker,
        caption=lambda w: OUTPUTS.figures[w.name].caption,
        options=lambda w: OUTPUTS.figures[w.name].options,
    script:
        "../scripts/plot.py"


rule record_settings:
    input:
        code=code("record_settings.py"),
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
        + OUTPUTS.files("figures", OUTPUTS.figures, ["png"]),
        code=code("publish.py"),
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
        config=CONFIG.model_dump(mode="json"),
    script:
        "../scripts/publish.py"
