# Real wikis, from a folder of .tar.xz archives. Without it, the tests that want one are skipped.
archives="${WIKIC_CORPUS_ARCHIVES:-../shared/corpora}"
if [ -d "$archives" ]; then
  export WIKIC_CORPORA="$CI_TOOLS/corpora"
  rm -rf "$WIKIC_CORPORA"
  mkdir -p "$WIKIC_CORPORA"
  for wiki in help-en help-all kepano hub dv-example; do
    tar -xf "$archives/$wiki.tar.xz" -C "$WIKIC_CORPORA"
  done
fi
