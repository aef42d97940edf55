"""Other libraries' shapes: the DEAP toolbox, tables and datasets."""
