"""A run's results in memory, and the statistics that its tables and verdicts rest on."""
