"""The rewrites from a logical plan to a physical one. `planner` lists them in order."""
