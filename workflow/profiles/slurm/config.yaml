# Slurm, through Snakemake's own plugin: pip install ".[cluster]"
executor: slurm

# All that a site sets. Here, or on the command line:
#   --default-resources slurm_account=ACCOUNT slurm_partition=PARTITION
# default-resources:
#   slurm_account: ACCOUNT
#   slurm_partition: PARTITION

# Jobs in the queue at once, and cores for the short jobs that stay on the login node.
jobs: 200
local-cores: 2
# Each retry asks for more memory and time.
retries: 2
# Seconds to wait for a finished job's files to appear on a network file system.
latency-wait: 60
# squeue works with and without Slurm's accounting.
slurm-status-command: squeue
rerun-incomplete: true
# The workflow takes its own lock, which a killed run does not leave behind.
nolock: true
