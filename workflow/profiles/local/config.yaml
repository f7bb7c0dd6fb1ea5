# One machine: snakemake --profile workflow/profiles/local
cores: all
# Jobs run side by side only while their estimated memory fits in this. Set it to your machine's.
resources:
  mem_mb: 16000
rerun-incomplete: true
# The workflow takes its own lock, which a killed run does not leave behind.
nolock: true
