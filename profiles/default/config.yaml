# Snakemake applies this profile to every run of the Snakefile, beside any that --profile names.

# Jobs only hand work to long-lived workers, so a thread is enough; a new Snakemake each costs over a second.
force-use-threads: true
scheduler: greedy
keep-going: true

# A store's path carries its key, and stores are renamed into place when whole. So Snakemake's own
# records of changes and of unfinished jobs are not needed, and neither is its lock, which outlives a
# killed run. texseg holds one that does not.
rerun-triggers: mtime
ignore-incomplete: true
nolock: true
