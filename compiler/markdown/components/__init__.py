"""Components are MDX's capitalized tags and Hugo's shortcodes. Each becomes Markdown before a note is parsed.

A dialect finds their `tags`, and `rewriting` replaces them: by a template of the user's, by one of the dialect's own
functions, or else by the text that they hold. `gathering` reads what that needs, in the main process.
"""
