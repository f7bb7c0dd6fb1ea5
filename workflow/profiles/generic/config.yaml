# SGE, PBS, LSF or any scheduler with a submit command: pip install ".[cluster]"
executor: cluster-generic

# Keep the line of your scheduler. Memory is in MB and the runtime in minutes.
# SGE
cluster-generic-submit-cmd: >-
  qsub -terse -cwd -V -A {resources.account} -q {resources.partition} -pe smp {threads}
  -l h_vmem={resources.mem_mb}M,h_rt=0:{resources.runtime}:0
cluster-generic-cancel-cmd: qdel
# PBS
# cluster-generic-submit-cmd: >-
#   qsub -V -A {resources.account} -q {resources.partition}
#   -l select=1:ncpus={threads}:mem={resources.mem_mb}mb,walltime=0:{resources.runtime}:0
# LSF, with bkill as the cancel command
# cluster-generic-submit-cmd: >-
#   bsub -P {resources.account} -q {resources.partition} -n {threads}
#   -M {resources.mem_mb}MB -W {resources.runtime}

# All that a site sets: its account (project) and its partition (queue).
default-resources:
  account: ACCOUNT
  partition: PARTITION

# Jobs in the queue at once, and cores for the short jobs that stay on the login node.
jobs: 200
local-cores: 2
# Each retry asks for more memory and time.
retries: 2
# Seconds to wait for a finished job's files to appear on a network file system.
latency-wait: 60
rerun-incomplete: true
# The workflow takes its own lock, which a killed run does not leave behind.
nolock: true
