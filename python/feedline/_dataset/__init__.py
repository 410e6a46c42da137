"""`Dataset`, its iterators, their saved states and the shares of ranks."""
