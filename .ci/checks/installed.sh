# Installed from a wheel and from a git URL, far from this checkout, wikic builds and publishes a wiki.
place="$(mktemp -d)"
trap 'rm -rf "$place"' EXIT
wiki="${WIKIC_CORPORA:+$WIKIC_CORPORA/help-en}"
printf '[content]\npath = "%s"\npublish = "all"\n[destinations.website]\nurl = "public"\n' "${wiki:-$PWD/content}" \
  >"$place/wikic.toml"
pip wheel --quiet --no-deps --wheel-dir "$place" .
python3 -m venv "$place/venv"
for source in "$place"/wikic-*.whl "git+file://$PWD"; do
  (
    cd "$place"
    venv/bin/pip install --quiet "$source"
    venv/bin/wikic publish
    venv/bin/wikic status --deep
    test -s public/index.html
    rm -r site state public
    venv/bin/pip uninstall --quiet --yes wikic
  )
done
