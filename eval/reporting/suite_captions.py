"""The layouts of the suites' tables, and of those that need no music."""

from bgmbench.eval.tables.common.cells import TEST, Cell, Layout, count, effect, interval, number, signed, yes


def _share(heading: str, name: str) -> dict[str, Cell]:
    return {heading: number(f"{name}_pct"), "95% interval": interval(name, ".2f")}


def _effect(heading: str, name: str) -> dict[str, Cell]:
    """For a table with several intervals, whose headings must differ."""
    return {heading: signed(f"{name}_pp"), f"{heading}, 95%": interval(name)}


def _rates(**headings: str) -> dict[str, Cell]:
    return {heading: number(f"{name}_pct") for name, heading in headings.items()}


def _who(category: str = "Category", setting: str | None = "Setting") -> dict[str, str | Cell]:
    return {"Model": "model", category: "category", **({setting: "setting"} if setting else {})}


_MODEL: dict[str, str | Cell] = {"Model": "model"}
_ITEMS, _MISSING = {"Items": count("items")}, {"Missing": count("missing")}
_CANDIDATES: dict[str, Cell] = {"Candidates": lambda row: str(row["candidates"])}
_ACCURACY = _share("Accuracy", "accuracy") | _rates(chance="Chance")
_MEANS = "In a mean, settings are weighted equally."

LAYOUTS = {
    "accuracy": Layout(
        "Accuracy without music",
        f"In percent. Chance is one over the number of options. {_MEANS}",
        _who() | _ITEMS | _ACCURACY | _effect("Over chance", "vs_chance") | _rates(unparsed="Unparsed") | _MISSING,
    ),
    "dimensions": Layout(
        "Accuracy by dimension",
        "Without music, in percent, over all numbers of candidates. Tasks are weighted equally.",
        _who("Dimension", None)
        | {"Tasks": count("tasks"), **_ITEMS, **_ACCURACY, **_effect("Over chance", "vs_chance")}
        | _rates(unparsed="Unparsed"),
    ),
    "candidates": Layout(
        "Accuracy by number of candidates",
        "Without music. A paired curve keeps to the problems that have every size. A mean takes the tasks that have "
        "the most sizes, weighted equally.",
        _who("Dimension", "Task")
        | {**_CANDIDATES, "Tasks": count("tasks"), "Paired": yes("paired"), **_ITEMS, **_ACCURACY}
        | _effect("Against fewest", "vs_fewest"),
    ),
    "positions": Layout(
        "Position bias",
        "Without music, in percent of the answers that pick a position. Bias: how much more often it is picked than "
        "by a model that is as accurate and treats all positions alike.",
        _MODEL
        | _CANDIDATES
        | {"Position": "position"}
        | _ITEMS
        | _rates(answer="Is the answer", picked="Is picked", accuracy_there="Accuracy there")
        | effect("Bias", "bias")
        | {"p, Holm": TEST["p, Holm"], "Biased": yes("significant")},
    ),
    "choose_music": Layout(
        "Music behind the clips",
        "The tasks that have music, weighted equally. Rates are percentages of pairs, and changes are in points.",
        _who("Dimension", None)
        | {**_CANDIDATES, "Pairs": count("pairs"), **_rates(clean="Clean", music="Music"), **effect("Change", "change")}
        | _rates(flip="Flips", placebo_flip="Placebo flips"),
    ),
    "paradox": Layout(
        "Words against voice",
        "Without music, in percent. Accuracy and Follows words are of the items whose words contradict the sound. "
        "The gap is the agreeing twins' accuracy less theirs, on the problems that have both. Attributes are weighted "
        "equally.",
        _who("Attribute", None)
        | {**_ITEMS, **_ACCURACY, "Follows words": number("words_pct"), "Words, 95%": interval("words", ".2f")}
        | _rates(words_chance="By chance", twin="Twins")
        | _effect("Gap", "gap"),
    ),
    "paradox_music": Layout(
        "What music changes",
        "The change under music, in points, of the accuracy, of the agreement with the words, and of the gap between "
        "the twins.",
        _who("Attribute", None)
        | {"Pairs": count("pairs"), **_effect("Accuracy", "change")}
        | _effect("Words", "words_change")
        | _effect("Gap", "gap_change"),
    ),
    "listening": Layout(
        "What listening adds",
        "Accuracy in percent with the audio, with none, and with noise in its place, on the same items. The gains are "
        f"paired, in points. A model that declines to guess is below chance in a control, and gains without hearing. "
        f"{_MEANS}",
        _who()
        | {**_ITEMS, **_rates(audio="Audio", no_audio="No audio", noise_only="Noise", chance="Chance")}
        | _effect("Over none", "vs_no_audio")
        | _effect("Over noise", "vs_noise_only"),
    ),
    "errors": Layout(
        "Hearing errors and thinking errors",
        "In percent of the items. Hearing: wrong from the audio, right from the ABC text. Thinking: wrong from both, "
        "which a model that cannot read ABC is too. If guessed: the hearing errors that guessing from the text would "
        "give. Less luck: the hearing errors without the lucky guesses.",
        _who("Level", "Kind")
        | {**_ITEMS, **_rates(audio="Audio", text="ABC", thinking="Thinking", hearing="Hearing")}
        | _rates(hearing_if_guessed="If guessed")
        | effect("Less luck", "hearing_less_luck"),
    ),
    "answerable": Layout(
        "Settings that can be answered without the audio",
        "Accuracy under each control, in percent. Flagged: above chance in a one-sided test, corrected for all of the "
        "model's tests. A model that always gives the commonest answer scores that column.",
        _who()
        | {"Control": "probe"}
        | {**_ITEMS, **_ACCURACY, **_rates(commonest_answer="Commonest answer"), **TEST}
        | {"Flagged": yes("significant")},
    ),
    "answerable_counts": Layout(
        "Items that are right under both controls",
        "Counts. By guessing: expected of two independent guesses. By one answer: of always giving a setting's "
        "commonest answer. Unless the count is well above both, the flags may say nothing about the items.",
        _who()
        | {**_ITEMS, "Flagged": count("flagged"), "By guessing": number("by_guessing", ".1f")}
        | {"By one answer": count("by_one_answer")},
    ),
    "answerable_items": Layout(
        "The flagged items",
        "Each is right with no audio and with noise in its place. That may be luck.",
        _who() | {"Item": "item_id"},
    ),
    "strategies": Layout(
        "Strategies against their cost",
        "The gain over plain on the same clips, in points. The cost is of one answer: its requests, and the tokens "
        f"written in them. {_MEANS}",
        _MODEL
        | {"Strategy": "strategy", "Condition": "condition"}
        | _who()
        | {"Answers": count("answers"), **_rates(plain="Plain", accuracy="Accuracy"), **effect("Gain", "gain")}
        | {"Requests": number("requests", ".3g"), "Tokens": number("tokens", ",.0f")}
        | {"Plain's tokens": number("plain_tokens", ",.0f")},
    ),
    "judge": Layout(
        "The judge beside the rules",
        "Accuracy when each reads which option was picked, and how often their grades agree, in percent. Every other "
        f"table has the rules' grade. {_MEANS}",
        _MODEL
        | {"Read by": "judge", "Condition": "condition"}
        | _who()
        | {"Answers": count("answers"), **_rates(rules="Rules", judge="Judge", agreement="Agree")}
        | {"Only rules right": count("only_rules_right"), "Only judge right": count("only_judge_right")}
        | {"Not judged": count("not_judged")},
    ),
}
