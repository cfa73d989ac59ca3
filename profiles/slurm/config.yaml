# A Slurm cluster whose nodes share the input and output folders. The workflow asks for memory and time
# by the size of the images, and for more at each retry. Site settings go after the command's `--`:
#   texseg run ... --profile slurm -- --default-resources slurm_account=lab slurm_partition=short
executor: slurm
jobs: 100
retries: 3
latency-wait: 60
seconds-between-status-checks: 2
slurm-init-seconds-before-status-checks: 2
# squeue works on clusters that keep no accounts, unlike sacct.
slurm-status-command: squeue
