"""Turns markdown, LaTeX and answer tags into plain prose. Each way of marking an answer becomes "final answer:"."""

import re
import unicodedata

_CHARACTERS = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "：": ":", "（": "(", "）": ")", "。": ". "})
_CUE = " final answer: "

# Each rewrite has a trigger, because looking for a character is far quicker than running a pattern.
_REWRITES = [
    (trigger, re.compile(pattern, re.MULTILINE), replacement)
    for trigger, pattern, replacement in [
        ("\r", r"\r\n?", "\n"),
        ("<<", r"<<[^<>\n]{1,200}>>", ""),  # GSM8K's calculator notes
        ("<", r"(?i)<answer>|<\|begin_of_box\|>", _CUE),
        ("<", r"(?i)</answer>|<\|end_of_box\|>|<br ?/?>", "\n"),
        ("<", r"</?(?:b|i|u|p|em|strong)>", ""),
        ("{", r"\{,\}", ","),
        ("\\", r"(?<=\d)(?:,\\!|\\,)(?=\d{3}\b)", ","),
        ("\\", r"\\(?:text|math|operatorname)[a-z]{0,6} ?\{([^{}]{0,200})\}", r" \1 "),
        ("\\", r"(?<=\d)(?=\\[dt]?frac)", " "),
        ("\\", r"\\[dt]?frac ?(?:\{ ?(-?\d{1,18}) ?\}|(\d))(?:\{ ?(\d{1,18}) ?\}|(\d))", r"\1\2/\3\4"),
        ("\\", r"\\[dt]?frac ?\{([^{}]{0,200})\}\{([^{}]{0,200})\}", r"(\1) / (\2)"),
        ("\\", r"\\(?:boxed|fbox)\b", _CUE),
        ("\\", r"\^\{?\\circ\}?", "°"),
        ("\\", r"\\(?:times|cdot|div|pm)\b", " × "),
        ("\\", r"\\sqrt ?", "√"),
        ("\\", r"\\pi\b", "π"),
        ("\\", r"\\approx\b", "≈"),
        ("\\", r"\\neq?\b", " is not "),
        ("\\", r"\\(?:begin|end)\{[a-z*]{1,20}\}|\\(?:left|right|q?quad|displaystyle)\b|\\[][(),;:! \\]", " "),
        ("\\", r"\\(?=[$%#&_])", ""),
        ("", r"[{}$`]", ""),
        ("*", r"\*{2,}|(?<![\w)])\*(?=[^\s*])|(?<=[^\s*])\*(?![\w(])|^ {0,8}\* ", ""),
        ("_", r"(?<!\w)_{1,3}(?=[^\W_])|(?<=[^\W_])_{1,3}(?!\w)", ""),
        ("", r"[^\S\n]{2,}|[^\S\n \u2009\u202f]", " "),
        ("", r"(?<=\d)(?<!\d{4}) (?=\d{3}(?![\w-]))", ","),  # 70 000
        ("####", r"#### ?(?=[-−€£]?\d[\d,./]*+(?<!\.)(?: ?[%a-z]+)?\.? ?$|[\d,]++\. ?$|\(?[A-Z]\)? ?$)", _CUE),
        ("", r"^(?: ?(?:#{1,6}|>|•|-(?= ))){1,3} ?|^ ", ""),
    ]
]


def plain(text: str) -> str:
    r"""`text` without its markup.

    >>> plain(r"**So** $\boxed{14{,}600}$")
    'So final answer: 14,600'
    """
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_CHARACTERS)
    for trigger, pattern, replacement in _REWRITES:
        if trigger in text:
            text = pattern.sub(replacement, text)
    return text.strip()
