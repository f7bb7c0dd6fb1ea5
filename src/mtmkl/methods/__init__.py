"""The methods: each is written once, for the estimators, the workflow and the model file."""
