"""The server behind `wikic serve`, and what it adds to the pages that it shows."""
