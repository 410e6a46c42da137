"""Functions that make tensors or datasets, which the namespaces add to the default graph."""
