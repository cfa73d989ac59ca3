"""A rule for each stage that a method declares, and for the steps that all methods share.

Each job makes one zarr store, whose name carries the key of all that decides its content.
"""

from functools import partial

from texseg.pipeline.bridge import rule_places

for step, place in rule_places().items():

    rule:
        name:
            step
        input:
            partial(texseg.inputs, step),
        output:
            directory(texseg.store(step)),
        log:
            texseg.log(step),
        params:
            step=step,
        wildcard_constraints:
            method="[a-z0-9-]+",
            name="[A-Za-z0-9_.-]+",
        priority: partial(texseg.priority, step, place)
        threads: partial(texseg.threads, step)
        resources:
            mem_mb=partial(texseg.megabytes, step),
        run:
            texseg.run_job(params.step, wildcards, threads)
