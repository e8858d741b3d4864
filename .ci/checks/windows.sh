# The code is well typed for Windows too, and the tests that depend most on the system pass there.
mypy --strict --platform win32 --cache-dir .mypy_cache/windows
if [ -n "${WIKIC_WINDOWS:-}" ]; then
  .ci/windows-python -m pytest --quiet tests/engine tests/core/test_other_systems.py \
    tests/core/test_guarantees.py::test_ctrl_c_does_not_wait_for_the_model_and_keeps_what_was_done
fi
