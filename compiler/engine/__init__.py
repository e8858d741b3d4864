"""The engine runs steps, records what they read, and reruns only what a change reaches. It knows nothing of notes.

Start with `runner.Engine`. Below it, `rebuilder` decides what must run, `database` holds the facts, and `store` saves
them. `work` decides where a step's work is done, `workers` when other processes repay it, and `scheduler` whose turn it
is. Above it, `model_steps` adds steps that ask a model, whose `answers` outlive the cache.
"""
