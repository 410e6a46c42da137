"""The race of loaders on a job that mixes three corpora, filters and packs them."""
