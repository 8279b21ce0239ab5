# The levels are declared one folder up.
