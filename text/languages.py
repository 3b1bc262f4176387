"""Languages are named by their BCP 47 tags, such as `en`, `en-GB`, `de` and `zh`."""

import re


def is_english(language: str) -> bool:
    """Whether the rules that were written for English apply. Piper's spelling of a tag, `en_US`, is accepted too."""
    return re.split("[-_]", language.lower())[0] == "en"
