# The action, this project's workflow, and each form of the workflow that `wikic init --action` writes.
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
git init --quiet "$scratch"
mkdir "$scratch/.wikic-action"
cp action.yml "$scratch/.wikic-action" # so that actionlint holds the workflows to its inputs
commit=0123456789abcdef0123456789abcdef01234567
wikic -C "$scratch" init --action 2>/dev/null
wikic -C "$scratch/on-github" init --action-from "owner/name@$commit" 2>/dev/null
wikic -C "$scratch/elsewhere" init --action-from "https://example.org/wikic.git@$commit" 2>/dev/null
wikic -C "$scratch/beside" init --action-from ./.wikic-action 2>/dev/null
workflows=("$PWD"/.github/workflows/*.yml "$scratch"/.github/workflows/*.yml)

zizmor --offline --quiet --strict-collection action.yml "${workflows[@]}"
if [ -x "$CI_TOOLS/actionlint/bin/actionlint" ]; then
  "$CI_TOOLS/actionlint/bin/actionlint" "${workflows[@]}"
else
  echo "micromamba is not installed, so actionlint is not either, and its check is skipped"
fi
