"""Emits the site: pages, listings and the files that go with them."""
