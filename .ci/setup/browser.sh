# Debian's Chromium for the site's tests, with axe-core, the Mermaid that the theme pins, and Biome to lint the theme.
missing=()
command -v chromium >/dev/null || missing+=(chromium)
command -v npm >/dev/null || missing+=(npm)
if [ "${#missing[@]}" -gt 0 ]; then
  as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" fonts-dejavu-core
fi

WIKIC_CHROMIUM="$(command -v chromium)"
export WIKIC_CHROMIUM WIKIC_WEB_TOOLS="$CI_TOOLS/web"
mkdir -p "$WIKIC_WEB_TOOLS/mermaid"
npm install --silent --no-package-lock --no-audit --ignore-scripts --prefix "$WIKIC_WEB_TOOLS" axe-core@4.14.1 @biomejs/biome@2.6.12

# Its one bundled file will do, without the hundred packages that it depends on.
mermaid="$(grep -o 'mermaid@[0-9.]*' templates/mermaid.html)"
tar -xzf "$WIKIC_WEB_TOOLS/$(cd "$WIKIC_WEB_TOOLS" && npm pack --silent "$mermaid")" \
  -C "$WIKIC_WEB_TOOLS/mermaid" --strip-components=2 package/dist/mermaid.min.js
