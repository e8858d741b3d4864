# Lints the JavaScript and CSS, and checks their format.
"$WIKIC_WEB_TOOLS/node_modules/.bin/biome" ci --error-on-warnings
