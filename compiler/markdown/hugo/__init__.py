"""The dialect of Hugo: Goldmark's Markdown, with shortcodes."""
