"""All that is needed only for what earlier releases stored: models, pickles, records, folders."""
