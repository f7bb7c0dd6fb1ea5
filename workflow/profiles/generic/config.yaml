# SGE, PBS, LSF or any scheduler with a submit command: pip install ".[cluster]"
executor: cluster-generic

# Keep the three commands of your scheduler. Memory is in MB and the runtime in minutes.
# The status command is given a test of whether the scheduler still has the job "$1", and the
# command that cancels it.
# SGE. Its h_vmem limits virtual memory, of which a job maps far more than it uses.
cluster-generic-submit-cmd: >-
  "$MTMKL_HOST_PYTHON" -m mtmkl.launch.cluster submit
  qsub -terse -S /bin/sh -cwd -V -A {resources.account} -q {resources.partition} -pe smp {threads}
  -l h_vmem=$((2 * {resources.mem_mb} + 4000))M,mem_free={resources.mem_mb}M,h_rt=0:{resources.runtime}:0
cluster-generic-status-cmd: >-
  "$MTMKL_HOST_PYTHON" -m mtmkl.launch.cluster status
  'job=$(qstat -j "$1") && ! echo "$job" | grep "^error reason"' qdel
cluster-generic-cancel-cmd: qdel
# PBS: replace the qsub command, and test with 'qstat "$1" | grep -v " [CF] " | grep "^[0-9]"'.
#   qsub -V -A {resources.account} -q {resources.partition}
#   -l select=1:ncpus={threads}:mem={resources.mem_mb}mb,walltime=0:{resources.runtime}:0
# LSF: likewise, with the test 'bjobs "$1" | grep -E "PEND|PROV|WAIT|RUN|SUSP|UNKWN"',
# and bkill for qdel in both places.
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
