"""Sets a site up for real Hugo or real Docusaurus, without its theme, plugins, shortcodes and components.

Each shortcode or component that the tool lacks is replaced by one that shows what it holds. Of a site's own code, only
Docusaurus's file of sidebars is run. Docusaurus's settings are a program, so they are taken as wikic reads them, and a
mistake in reading them would not show.
"""

import json
import re
import shutil
import tomllib
from pathlib import Path

import yaml

from compiler.source.layouts.values import text_at
from compiler.source.tools.scripts import read_script
from compiler.source.tools.settings_files import merged

OUTPUT = "real-site"

_HUGO_KEYS = {
    *"baseurl title languages defaultcontentlanguage defaultcontentlanguageinsubdir contentdir permalinks".split(),
    *"uglyurls disablepathtolower removepathaccents ignorefiles cascade frontmatter markup enableemoji params".split(),
}
# Those that ask another host for their content are left out.
_HUGO_SHORTCODES = ("details", "figure", "highlight", "param", "qr", "ref", "relref", "vimeo", "youtube")
_HUGO_LAYOUTS = {
    "all.html": """{{ $all := partialCached "below.html" .Site.Home .Site.Home.RelPermalink }}<meta charset="utf-8">
{{ $found := false }}{{ range $all }}{{ if $found }}<link rel="next" href="/{{ strings.TrimPrefix
(urls.Parse site.BaseURL).Path .RelPermalink }}">{{ break }}{{ end }}{{ $found = eq . $ }}{{ end }}
{{ if .File }}<article>{{ .Content }}</article>{{ end }}""",
    # Hugo leaves the titles of alerts and of code to a site's render hooks, and these stand in for those.
    "_markup/render-blockquote.html": """<blockquote><p>{{ .AlertTitle | default (title .AlertType) }}</p>
{{ .Text }}</blockquote>""",
    "_markup/render-codeblock.html": """<p>{{ or .Attributes.title .Attributes.filename .Attributes.file }}</p>
<pre>{{ .Inner }}</pre>""",
    "_partials/below.html": """{{ $all := slice }}{{ if .File }}{{ $all = slice . }}{{ end }}
{{ range .Pages }}{{ range partial "below.html" . }}{{ $all = $all | append . }}{{ end }}{{ end }}{{ return $all }}""",
}

_DOCS_OPTIONS = ("path", "routeBasePath", "include", "exclude", "lastVersion", "versions", "numberPrefixParser")
_DOCS_OPTIONS += ("onlyIncludeVersions", "includeCurrentVersion", "disableVersioning")
_DOCUSAURUS_CONFIG = r"""
const kept = /^@(theme|docusaurus)\/(Tabs|TabItem|CodeBlock|Admonition|Details|ThemedImage|Link|useBaseUrl)$|\.mdx?$/;
const withoutOwnCode = () => (root) => {
  const known = new Set();
  const visit = (node) => {
    if (node.type === "mdxjsEsm") {
      const program = node.data.estree;
      program.body = program.body.filter((each) => each.type === "ImportDeclaration" && kept.test(each.source.value));
      program.body.forEach((each) => each.specifiers.forEach((name) => known.add(name.local.name)));
    } else if (/^[A-Z]/.test(node.name ?? "") && node.type.startsWith("mdxJsx") && !known.has(node.name)) {
      Object.assign(node, { name: null, attributes: [] });
    }
    const isOwn = (each) => /Expression$/.test(each.type) && !/^\s*(["'`]|props\.|frontMatter\.)/.test(each.value);
    node.children &&= node.children.filter((each) => !isOwn(each));
    node.attributes = node.attributes?.filter?.((each) => !/^[\w.]+$/.test(each.value?.value ?? "")) ?? node.attributes;
    node.children?.forEach(visit);
  };
  visit(root);
};
const npm2yarn = require("@docusaurus/remark-plugin-npm2yarn");
const docs = { ...DOCS, beforeDefaultRemarkPlugins: [withoutOwnCode], remarkPlugins: [npm2yarn] };
module.exports = {
  ...SITE,
  onBrokenLinks: "ignore",
  onBrokenAnchors: "ignore",
  markdown: {
    format: FORMAT,
    hooks: { onBrokenMarkdownLinks: "ignore", onBrokenMarkdownImages: () => "https://example.org/a.png" },
  },
  future: { faster: true, v4: { removeLegacyPostBuildHeadAttribute: true } },
  presets: [["classic", { docs, blog: false, pages: false }]],
};
"""


def prepare_hugo(file: Path, program: str) -> list[str]:
    """Leave a site only its content and the settings that bear on it, and return the command that builds it."""
    project, typed = file.parent, {}
    for part in [file] if file.is_file() else sorted(file.glob("_default/*.*")):
        value = _read_settings(part)
        for key in reversed(part.stem.split(".")) if part.stem not in ("hugo", "config") else ():
            value = value if list(value) == [key] else {key: value}
        typed = merged(typed, value)
    settings = {key: value for key, value in typed.items() if key.lower() in _HUGO_KEYS}
    mounts = typed.get("module", {}).get("mounts", [])
    settings |= {
        "module": {"mounts": [mount for mount in mounts if mount["target"].startswith("content")]},
        "disableKinds": ["taxonomy", "term", "rss", "sitemap", "404"],
        "refLinksErrorLevel": "warning",
        "security": {"http": {"urls": "none"}},
    }
    for folder in ("layouts", "config", "data", "i18n", "static"):
        shutil.rmtree(project / folder, ignore_errors=True)
    for other in (*project.rglob("_content.gotmpl"), *project.glob("content*/**/*.html")):  # wikic reads neither
        other.unlink()
    text = "\n".join(note.read_text(errors="replace") for note in project.glob("content*/**/*.md"))
    layouts = dict(_HUGO_LAYOUTS)
    for mark, name in sorted(set(re.findall(r"\{\{([<%])\s*(\w[\w/-]*)", text))):
        is_paired = re.search(rf"\{{\{{[<%]\s*/\s*{name}\s*[>%]", text)
        inner = "{{ .Inner }}" if mark == "%" else '{{ .InnerDeindent | .Page.RenderString (dict "display" "block") }}'
        if name not in _HUGO_SHORTCODES:
            layouts[f"_shortcodes/{name}.html"] = inner if is_paired else "{{ `` }}"
    for name, layout in layouts.items():
        (project / "layouts" / name).parent.mkdir(parents=True, exist_ok=True)
        (project / "layouts" / name).write_text(layout)
    (project / "plain.json").write_text(json.dumps(settings, default=str))
    return [program, "build", "--config", "plain.json", "--destination", OUTPUT]


def _read_settings(file: Path) -> dict:
    """Parse a file without wikic's reader, so that a mistake of that reader shows as a difference."""
    text = file.read_text("utf-8-sig")
    if file.suffix == ".toml":
        return tomllib.loads(text)
    return yaml.safe_load(re.sub(r"(?m)^( *)no:", r'\1"no":', text)) or {}  # Norwegian's code, and not false


def prepare_docusaurus(file: Path, program: str) -> list[str]:
    """Write settings that build only a site's docs, and return the command. `program` is in `node_modules/.bin`."""
    project, script = file.parent, read_script(file)
    config = script.object_with("baseUrl")
    site = {key: config[key] for key in ("title", "url", "baseUrl", "trailingSlash") if _is_data(config.get(key))}
    typed = next((each for each in script.values_of("docs") if isinstance(each, dict) and "sidebar" not in each), {})
    docs = {key: typed[key] for key in _DOCS_OPTIONS if _is_data(typed.get(key))}
    if sidebars := next(project.glob("sidebars.*"), None):
        docs["sidebarPath"] = f"./{sidebars.name}"
    file_format = text_at(config, "markdown", "format", default="mdx")
    site = {"title": "Docs", "url": "https://example.org", "baseUrl": "/"} | site
    text = _DOCUSAURUS_CONFIG.replace("DOCS", json.dumps(docs)).replace("SITE", json.dumps(site))
    (project / "plain.config.cjs").write_text(text.replace("FORMAT", json.dumps(file_format)))
    (project / "package.json").write_text("{}")
    shutil.rmtree(project / "src" / "theme", ignore_errors=True)
    for folder in {project, (project / docs.get("path", "docs")).resolve().parent}:
        if not (folder / "node_modules").exists():
            (folder / "node_modules").symlink_to(Path(program).parents[1])
    return [program, "build", "--config", "plain.config.cjs", "--out-dir", OUTPUT, "--no-minify"]


def _is_data(value: object) -> bool:
    """Tell whether a setting is there, and is spelled out with no code."""
    if isinstance(value, dict | list):
        return all(map(_is_data, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str | bool | int)
