"""The Bases of Obsidian: `.base` files, with their filters, formulas and views."""
