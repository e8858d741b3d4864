"""The name that Notion has for a code block's language. It refuses any other."""

PLAIN = "plain text"

_ALIASES = {
    "ascii art": "ascii",
    "assembly": "asm nasm gas",
    "c": "h",
    "c#": "cs csharp",
    "c++": "cpp cxx cc hpp",
    "clojure": "clj cljs edn",
    "coffeescript": "coffee",
    "diff": "patch udiff",
    "docker": "dockerfile containerfile",
    "elixir": "ex exs",
    "erlang": "erl",
    "f#": "fs fsharp",
    "fortran": "f90",
    "gherkin": "cucumber feature",
    "go": "golang",
    "graphql": "gql",
    "groovy": "gradle",
    "haskell": "hs",
    "hcl": "terraform tf",
    "html": "htm xhtml vue svelte",
    "javascript": "js jsx mjs cjs node dataviewjs",
    "json": "jsonc json5 jsonl geojson",
    "julia": "jl",
    "kotlin": "kt kts",
    "latex": "tex",
    "lisp": "elisp emacs-lisp common-lisp",
    "llvm ir": "llvm",
    "makefile": "make mk",
    "markdown": "md mdx",
    "mathematica": "wolfram",
    "objective-c": "objc objectivec",
    "ocaml": "ml",
    "pascal": "delphi",
    "perl": "pl",
    "powershell": "ps1 pwsh posh",
    "protobuf": "proto",
    "python": "py py3 python3 pycon",
    "racket": "rkt",
    "ruby": "rb",
    "rust": "rs",
    "shell": "sh zsh ksh fish console shell-session",
    "solidity": "sol",
    "sql": "mysql postgres postgresql psql plsql sqlite tsql",
    "typescript": "ts tsx mts",
    "vb.net": "vbnet",
    "verilog": "systemverilog",
    "visual basic": "vb vba vbscript",
    "webassembly": "wasm wat",
    "xml": "svg xsl xslt plist",
    "yaml": "yml",
}
_OTHERS = """abap abc agda arduino bash basic bnf coq css dart dhall ebnf elm flow glsl idris java less livescript lua
markup matlab mermaid nix php prolog purescript r reason sass scala scheme scss smalltalk swift toml vhdl"""
_NAMES = {name: name for name in _OTHERS.split()} | {
    alias: name for name, aliases in _ALIASES.items() for alias in (name, *aliases.split())
}


def language(name: str) -> str:
    return _NAMES.get(name.lower(), PLAIN)
