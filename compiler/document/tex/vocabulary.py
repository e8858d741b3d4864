"""What the parser must know of TeX's commands. Any other command is a symbol, which math-core looks up."""

from compiler.document.tex.nodes import FONTS, TEXT_STYLES

# The arguments of each command, a letter for each: m is math, o is math in optional brackets, t is text, g is the
# rest of the group, c is a colour, l is a length, and d is a delimiter.
_BY_SIGNATURE = {
    "m": r"""
        \hat \widehat \check \tilde \widetilde \bar \vec \dot \ddot \dddot \ddddot \acute \grave
        \breve \mathring \overline \underline \overbrace \underbrace \overbracket \underbracket \overrightarrow
        \overleftarrow \overleftrightarrow \underrightarrow \underleftarrow \underleftrightarrow
        \mathop \mathrel \mathbin \mathord \mathopen \mathclose \mathpunct \mathinner \operatorname \operatorname*
        \boxed \phantom \hphantom \vphantom \mathllap \mathrlap \mathclap \not \pmod \pod""",
    "mm": r"\frac \dfrac \tfrac \cfrac \binom \dbinom \tbinom \overset \underset \stackrel",
    "om": r"""
        \sqrt \smash \cancel \bcancel \xcancel \xrightarrow \xleftarrow \xleftrightarrow \xRightarrow \xLeftarrow
        \xLeftrightarrow \xmapsto \xlongequal \xhookrightarrow \xhookleftarrow \xtwoheadrightarrow
        \xtwoheadleftarrow \xrightleftharpoons \xleftrightharpoons \xtofrom""",
    "d": r"\middle " + " ".join(f"\\{size}{side}" for size in ("big", "Big", "bigg", "Bigg") for side in ("", *"lrm")),
    "l": r"\hspace",
    "lm": r"\raise \lower",
    "oll": r"\rule",
    "cg": r"\color",
    "cm": r"\textcolor",
    "ct": r"\colorbox",
    "cct": r"\fcolorbox",
}
SIGNATURES = {
    **{name: signature for signature, names in _BY_SIGNATURE.items() for name in names.split()},
    **dict.fromkeys(FONTS, "m"),
    **dict.fromkeys(TEXT_STYLES, "t"),
}

# These act on the rest of their group.
FONT_SWITCHES = {
    **{f"\\{name}": f"\\math{name}" for name in ("rm", "bf", "it", "sf", "tt", "cal", "scr")},
    r"\mit": r"\mathnormal",
}

_GROWING = r"""
    ( ) [ ] | / . \{ \} \| \langle \rangle \lbrace \rbrace \lbrack \rbrack \lceil \rceil \lfloor \rfloor \vert \Vert
    \lvert \rvert \lVert \rVert \backslash \uparrow \downarrow \updownarrow \Uparrow \Downarrow \Updownarrow
    \lgroup \rgroup \lmoustache \rmoustache \ulcorner \urcorner \llcorner \lrcorner \llbracket \rrbracket"""
DELIMITERS = {
    **{name: name for name in _GROWING.split()},
    **dict.fromkeys(("<", r"\lt", "⟨"), r"\langle"),
    **dict.fromkeys((">", r"\gt", "⟩"), r"\rangle"),
    "\\\\": r"\backslash",
    r"\lparen": "(",
    r"\rparen": ")",
    r"\mid": "|",
}

# Obsidian numbers no equation by itself, so these differ from the inner environments only in name.
ENVIRONMENTS = {
    **dict.fromkeys(("align", "flalign", "split"), "aligned"),
    **dict.fromkeys(("alignat", "xalignat"), "alignedat"),
    **dict.fromkeys(("equation", "gather", "multline", "multlined", "lgathered", "rgathered"), "gathered"),
}

TEXT_SYMBOLS = {
    **{f"\\{character}": character for character in "{}$%&#_ "},
    **dict.fromkeys(("~", r"\,", r"\:", r"\;", r"\space", "\\\\"), " "),
    r"\!": "",
    r"\-": "",
    r"\textbackslash": "\\",
    r"\textasciitilde": "~",
    r"\textasciicircum": "^",
    r"\ldots": "…",
    r"\dots": "…",
    r"\textdegree": "°",
    r"\textendash": "–",
    r"\textemdash": "—",
    r"\ss": "ß",
    r"\textbar": "|",
    r"\textless": "<",
    r"\textgreater": ">",
    r"\textunderscore": "_",
    r"\textdollar": "$",
    r"\texteuro": "€",
    r"\textsterling": "£",
    r"\textmu": "µ",
    r"\textbullet": "•",
    r"\textcelsius": "°C",
}
TEXT_ACCENTS = {
    f"\\{name}": mark
    for name, mark in zip("`'^~=u.\"vc", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030c\u0327", strict=True)
}
