# For .ci/checks/workflows.sh.
pip install --quiet zizmor
if [ ! -x "$CI_TOOLS/actionlint/bin/actionlint" ] && command -v micromamba >/dev/null; then
  micromamba create --quiet --yes --prefix "$CI_TOOLS/actionlint" --channel conda-forge actionlint
fi
