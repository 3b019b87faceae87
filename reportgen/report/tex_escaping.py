"""Users' text in LaTeX. It compiles with any engine and with no package, whatever the text holds."""
# ruff: noqa: RUF001

import unicodedata

from reportgen.wording import printable

LETTER_MACRO = r"""% A letter that pdfLaTeX has not been set up for is printed as its code.
% XeLaTeX and LuaLaTeX print them all, given a font that has them.
\def\reportgenplain{OT1}
\protected\def\reportgenletter#1#2{\ifdefined\Umathchar#1\else
  \ifnum0\ifcsname u8:\detokenize{#1}\endcsname
    \expandafter\ifx\csname cf@encoding\endcsname\reportgenplain\else1\fi\fi>0
  #1\else{\scriptsize[U+#2]}\fi\fi}"""


def _paired(text: str) -> dict[str, str]:
    """From words such as "±pm": a character, and then the name of its command."""
    return {word[0]: word[1:] for word in text.split()}


_MATH = _paired(
    "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu µmu νnu ξxi "
    "πpi ρrho σsigma τtau υupsilon φvarphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma "
    "ΦPhi ΨPsi ΩOmega ↑uparrow ↓downarrow →rightarrow ±pm ×times ≤leq ≥geq ·cdot ∞infty †dagger"
)
_NAMED = _paired(
    "\\textbackslash ~textasciitilde ^textasciicircum <textless >textgreater |textbar …dots "
    "ßss æae ÆAE œoe ŒOE øo ØO łl ŁL ıi"
)
_ACCENTS = _paired("\u0300` \u0301' \u0302^ \u0303~ \u0304= \u0306u \u0307. \u0308\" \u030ar \u030bH \u030cv \u0327c")
_SPELT = (
    {character: rf"\{character}" for character in "&%$#_{}"}
    | {character: rf"\{name}{{}}" for character, name in _NAMED.items()}
    | {character: rf"$\{name}$" for character, name in _MATH.items()}
    # At the start of a row, these would be taken for an option of the line break or the rule before it.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {"−": "$-$", "²": "$^2$", "³": "$^3$", "°": r"$^\circ$", "–": "--", "—": "---", "\u00a0": "~"}
    | {"\u2018": "`", "’": "'", "“": "``", "”": "''", "`": r"\`{}", '"': r"\texttt{\char34}"}
)


def tex_escaped(text: str) -> str:
    r"""
    >>> print(tex_escaped("big_1 & 5% \\ é--β"))
    big\_1 \& 5\% \textbackslash{} \'{e}-{}-$\beta$
    """
    text = unicodedata.normalize("NFC", printable(text))
    return "".join(map(_spelt, text, text[1:] + " "))


def _spelt(character: str, following: str) -> str:
    if character in _SPELT:
        return _SPELT[character]
    if character.isascii():  # Some pairs would be set as one glyph.
        return character + "{}" * (character == following and character in "-,'")
    if unicodedata.category(character) == "Cf":
        return ""
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return rf"\{_ACCENTS[marks[0]]}{{{base}}}"
    return rf"\reportgenletter{{{character}}}{{{ord(character):04X}}}"
