"""How the processes of a job come to hold disjoint shares of one stream of elements."""
