"""One module per command, each with a `command`. They import late, so that `wikic --help` is quick."""
