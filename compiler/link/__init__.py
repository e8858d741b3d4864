"""Gives each page an address, and finds what each reference means."""
