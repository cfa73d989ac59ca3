"""What jobs do, in a worker. Each module has ``run(job, out, store)``, which fills the job's store."""
