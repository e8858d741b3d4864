# Real wikis, from a folder of .tar.xz archives. Without it, the tests that want one are skipped.
archives="${WIKIC_CORPUS_ARCHIVES:-}"
if [ -d "$archives" ]; then
  export WIKIC_CORPORA="$CI_TOOLS/corpora"
  rm -rf "$WIKIC_CORPORA"
  mkdir -p "$WIKIC_CORPORA"
  for archive in "$archives"/*.tar.xz; do
    tar -xf "$archive" -C "$WIKIC_CORPORA"
  done
fi
