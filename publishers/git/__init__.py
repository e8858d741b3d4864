"""The git command, as the git destination and the state branch use it."""
