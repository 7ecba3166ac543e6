rule synthcity_environment:
    input:
        ROOT / "envs" / "synthcity.txt",
    output:
        touch("<results>/synthcity/ready"),
    log:
        "<logs>/synthcity_environment.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        # One spelling however Python was started, or synthcity's jobs would all rerun.
        python=os.path.realpath(shutil.which(sys.executable)),
        folder=subpath(output[0], parent=True),
    shell:
        "({params.python:q} -m venv {params.folder:q} && {params.folder:q}/bin/python -m pip install -r {input:q}) >{log:q} 2>&1"


rule sample_synthcity:
    input:
        cohort=COHORT,
        ready=rules.synthcity_environment.output[0],
        script=ROOT / "workflow" / "scripts" / "synthcity_sample.py",
    output:
        "<results>/samples/{dataset}/{method}/{runs}.npz",
    log:
        "<logs>/sample/{dataset}/{method}/{runs}.log",
    wildcard_constraints:
        method=r"synthcity-[\w-]+",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=6000,
        runtime=240,
    params:
        code=code("sample_synthcity.py"),
        options=lambda w: PLAN.methods.definition(w.method).options,
        plugin=lambda w: PLAN.methods.definition(w.method).generator.removeprefix("synthcity-"),
    script:
        "../scripts/sample_synthcity.py"


rule reference:
    input:
        OUTPUTS.files("tables", OUTPUTS.reference, ["csv", "md", "tex"]),
