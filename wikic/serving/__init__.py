"""`wikic serve`: the site on this machine, built again at each save."""
