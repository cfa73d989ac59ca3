rule batch:
    """Many jobs as one: on a cluster, inside another workflow, or when there are hundreds."""
    input:
        texseg.batch_inputs,
    output:
        texseg.path("cache/texseg-batches/{batch}.done"),
    log:
        texseg.path("cache/texseg-batches/{batch}.log"),
    wildcard_constraints:
        batch="[0-9a-f-]+",
    threads: lambda wildcards: texseg.batch(wildcards).threads
    resources:
        mem_mb=lambda wildcards, attempt: texseg.batch(wildcards).megabytes(attempt),
        runtime=lambda wildcards, attempt: texseg.batch(wildcards).minutes(attempt),
    run:
        texseg.run_batch(wildcards, threads)
