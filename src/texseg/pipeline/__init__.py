"""A run as cached jobs: planned from the content of its inputs, and scheduled by Snakemake."""
