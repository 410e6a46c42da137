"""Fails if any of feedline's modules import each other in a circle.

Imports within functions, and those for type checkers, count too.
"""

import graphlib
import sys

import grimp

graph = grimp.build_graph("feedline", cache_dir=None)
imports = {name: graph.find_modules_directly_imported_by(name) - {name} for name in graph.modules}
try:
    graphlib.TopologicalSorter(imports).prepare()
except graphlib.CycleError as error:
    sys.exit(f"An import circle: {' imports '.join(reversed(error.args[1]))}")
print(f"There is no import circle among {len(imports)} modules.")
