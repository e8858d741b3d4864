"""From a page's public token tree to Notion's blocks. Nothing here knows what is live, or any id."""
