"""What the Snakemake workflow needs: its config, its plan of jobs, and what each job does."""
