"""The log and the answers, kept on a git branch so that every clone and every CI run shares them."""
