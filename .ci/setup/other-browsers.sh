# Debian's Firefox and WebKit for the short suite. Playwright drives only its own builds of those, so WebDriver does.
if ! { command -v firefox-esr && command -v WebKitWebDriver && command -v Xvfb; } >/dev/null; then
  as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  for package in firefox-esr webkit2gtk-driver xvfb; do
    # Ubuntu has no firefox-esr, and a browser that is missing is skipped.
    if apt-cache show "$package" >/dev/null 2>&1; then
      "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$package"
    fi
  done
fi
if [ ! -x "$CI_TOOLS/geckodriver/bin/geckodriver" ] && command -v micromamba >/dev/null; then
  micromamba create --quiet --yes --prefix "$CI_TOOLS/geckodriver" --channel conda-forge geckodriver
fi

if command -v firefox-esr >/dev/null && [ -x "$CI_TOOLS/geckodriver/bin/geckodriver" ]; then
  export WIKIC_GECKODRIVER="$CI_TOOLS/geckodriver/bin/geckodriver"
fi
if command -v WebKitWebDriver >/dev/null && command -v Xvfb >/dev/null; then
  WIKIC_WEBKIT_DRIVER="$(command -v WebKitWebDriver)"
  export WIKIC_WEBKIT_DRIVER
fi
