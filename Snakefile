from pathlib import Path

from snakemake.utils import min_version

from texseg.pipeline.bridge import Bridge

min_version("9.20")

# A configuration file on the command line, or a parent workflow's, replaces this one.
if workflow.modifier.is_main_snakefile() and not workflow.configfiles and Path("config.yaml").exists():

    configfile: Path("config.yaml").absolute()


texseg = Bridge(workflow, config)

if texseg.standalone:

    workdir: texseg.out  # which then holds Snakemake's own state too


report: "workflow/report/workflow.rst"


include: "workflow/rules/stages.smk"
include: "workflow/rules/batches.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.check.output,
        rules.report.output,
        texseg.targets if texseg.standalone else [],
