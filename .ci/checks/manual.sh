# wikic builds its own manual, with no broken link or anchor.
project="$(mktemp -d)"
wikic -C "$project" build --content "$PWD/docs" --strict
rm -rf "$project"
