# One machine, with all of its cores. `texseg run` uses this unless --profile names another.
executor: local
cores: all
latency-wait: 1
