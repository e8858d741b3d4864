# The README's first command: the example wiki, with the real local model and no key.
wikic build --strict
