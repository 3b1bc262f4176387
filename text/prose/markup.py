"""Turns markdown, LaTeX and answer tags into plain prose. Each way of marking an answer becomes words that state it."""

import re
import unicodedata

_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_CHARACTERS = str.maketrans("’‘“”【】⟨⟩", "''\"\"[]<>") | _FULL_WIDTH | {ord("。"): ". "}
_CUE = " final answer is "
_LONG_RUN = re.compile(r"([^\w\s\x00-\u02ff]{30})[^\w\s\x00-\u02ff]+")  # NFC is quadratic in a run of combining marks
_OTHER_DIGIT = re.compile(r"(?![0-9])\d")
_TAG = re.compile(r"<(/?)([A-Za-z][A-Za-z_ -]{0,30})>")
_ANSWER_TAG = re.compile(
    r"(?:final[_ -]?)?(?:answer|ans|conclusion|result|verdict|choice|response|output|solution)|final"
)
_STYLE_TAGS = {"b", "i", "u", "em", "strong", "span"}

# Each rewrite has a trigger, because looking for a character is far quicker than running a pattern.
_REWRITES = [
    (trigger, re.compile(pattern, re.MULTILINE), replacement)
    for trigger, pattern, replacement in [
        ("\r", r"\r\n?", "\n"),
        ("<", r"<\|begin_of_box\|>", _CUE),
        ("<", r"<\|(?:end_of_box|(?:begin|end)_of_solution)\|>|<br ?/?>", "\n"),
        ("<", r"<<(?=[^<>\n=]{0,200}=)[^<>\n]{1,200}>>", ""),  # GSM8K's calculator notes
        ("<", r"<<([^<>]{1,500})>>|(?<![\w)])<(?=[^\s=])([^<>\n]{1,200})(?<! )>", r"\1\2"),
        ("n't", r"\b(is|are|was)n't\b", r"\1 not"),
        ("{", r"\{,\}", ","),
        ("\\", r"(?<=\d)(?:,\\!|\\,)(?=\d{3}\b)", "\u202f"),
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
        # A letter is a scale only in money: "300K" may be kelvins, and "$2k + 1$" is a formula.
        *(
            (letter, rf"([$€£]\d[\d,.]{{0,18}}){letter}\b(?! ?[-+=^\\]|\$)", rf"\1 {scale}")
            for letter, scale in {"k": "thousand", "K": "thousand", "M": "million", "B": "billion"}.items()
        ),
        ("", r"[{}$`]", ""),
        ("*", r"\*{2,}|(?<![\w)])\*(?=[^\s*])|(?<=[^\s*])\*(?![\w(])|^ {0,8}\* ", ""),
        ("_", r"(?<!\w)_{1,3}(?=[^\W_])|(?<=[^\W_])_{1,3}(?!\w)", ""),
        ("", r"[^\S\n]{2,}|[^\S\n \u2009\u202f]", " "),
        ("", r"(?<=\d)(?<!\d{4}) (?=\d{3}(?![\w-]))", "\u202f"),  # 70 000
        ("####", r"#### ?(?=[-−€£]?\d[\d,./]*+(?<!\.)(?: ?[%a-z]+)?\.? ?$|[\d,]++\. ?$|\(?[A-Z]\)? ?$)", _CUE),
        ("", r"^(?: ?(?:#{1,6}|>|•|-(?= ))){1,3} ?|^ ", ""),
    ]
]


def plain(text: str) -> str:
    r"""`text` without its markup.

    >>> plain(r"**So** $\boxed{14{,}600}$")
    'So final answer is 14,600'
    """
    text = _without_tags(normalised(text))
    for trigger, pattern, replacement in _REWRITES:
        if trigger in text:
            text = pattern.sub(replacement, text)
    return text.strip()


def normalised(text: str) -> str:
    """`text` in NFC, with ASCII for full-width letters, curly quotes and the digits of every script."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFC", _LONG_RUN.sub(r"\1", text)).translate(_CHARACTERS)
    return _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)


def _without_tags(text: str) -> str:
    """A tag that is never closed stays, because `<kitchen>` may be the answer."""
    closed = {name.lower() for closing, name in _TAG.findall(text) if closing}

    def replacement(tag: re.Match[str]) -> str:
        name = tag[2].lower()
        if not tag[1] and _ANSWER_TAG.fullmatch(name):
            return "\nAnswer: "
        return tag[0] if name not in closed else "" if name in _STYLE_TAGS else "\n"

    return _TAG.sub(replacement, text)
