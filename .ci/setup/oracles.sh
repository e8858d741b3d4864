# Answers that the real Dataview and Bases gave. Without them, the tests that compare with them are skipped.
oracles="${WIKIC_ORACLES:-../shared/oracles}"
if [ -d "$oracles" ]; then
  WIKIC_ORACLES="$(cd "$oracles" && pwd)"
  export WIKIC_ORACLES
fi
