# The CommonMark specification, whose examples the parser is tested against.
export WIKIC_COMMONMARK_SPEC="$CI_TOOLS/commonmark/node_modules/commonmark-spec/spec.txt"
if [ ! -f "$WIKIC_COMMONMARK_SPEC" ]; then
  npm install --silent --no-package-lock --ignore-scripts --prefix "$CI_TOOLS/commonmark" commonmark-spec@0.31.2
fi
