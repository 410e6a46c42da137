"""The cases, in a file for each family. `kernel_race.forms` says how to write one."""
