"""Plans: how a data set is described, rewritten and handed to the core."""
