"""Plans: how a dataset is described, rewritten and handed to the core."""
