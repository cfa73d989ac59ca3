rule report:
    """The tables and the report, from every image that succeeded."""
    input:
        texseg.targets,
    output:
        [report(texseg.path(name), category="Results") for name in texseg.tables],
    log:
        texseg.path("cache/texseg-report.log"),
    localrule: True
    run:
        texseg.conclude()


rule check:
    """Fails if any image did. It stands apart because a failed rule loses its outputs."""
    input:
        rules.report.output,
    output:
        touch(texseg.path("cache/texseg-succeeded")),
    log:
        texseg.path("cache/texseg-check.log"),
    localrule: True
    run:
        texseg.check()


onsuccess:
    texseg.summarise()


onerror:
    texseg.conclude()
