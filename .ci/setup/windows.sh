# Python for Windows with wikic's dependencies, and Wine to run it, for .ci/checks/windows.sh.
if [ "$(uname -m)" = x86_64 ] && command -v micromamba >/dev/null; then
  if [ ! -x /usr/lib/wine/wine64 ] || ! command -v ld >/dev/null; then
    as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends wine wine64 binutils
  fi

  export WIKIC_WINDOWS="$CI_TOOLS/windows"
  windows_python="$WIKIC_WINDOWS/python"
  if [ ! -f "$windows_python/python.exe" ]; then
    micromamba create --quiet --yes --prefix "$windows_python" --platform win-64 --channel conda-forge python=3.12
  fi
  rm -rf "${windows_python:?}/lib" # made for Linux, and to Windows the same folder as Lib
  # Unlike pip, uv can choose the dependencies that a package has only on another system.
  pip install --quiet uv
  uv pip install --quiet --upgrade --target "$windows_python/Lib/site-packages" --only-binary :all: \
    --python-platform windows --python-version 3.12 --requirements pyproject.toml --extra dev

  # Wine 8 lacks three things. Python can do without WMI and CopyFile2, and ProcessPrng has an older equivalent.
  rm -f "$windows_python/DLLs/_wmi.pyd"
  echo "import _winapi; del _winapi.CopyFile2" >"$windows_python/Lib/site-packages/wine.pth"
  echo "EXPORTS ProcessPrng = advapi32.SystemFunction036" >"$WIKIC_WINDOWS/random.def"
  ld -m i386pep --shared --entry 0 -o "$windows_python/bcryptprimitives.dll" "$WIKIC_WINDOWS/random.def"
else
  echo "Python for Windows needs micromamba and an x86-64 machine, so the tests are not repeated under Wine"
fi
