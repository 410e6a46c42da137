"""The methods of `RaggedTensor`, in groups, and the functions that make and join ragged tensors."""
