"""A language model as a second reader of which option each response picks."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bgmbench.eval.grading.judge import judge_prompt
from bgmbench.eval.models import ModelChoice, load_model
from bgmbench.eval.models.interface import Query, Start
from bgmbench.eval.protocol.probes import PROBES
from bgmbench.eval.runs.folder import RunFolder
from bgmbench.eval.runs.logs import appending
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.progress import Progress, counted, silent
from bgmbench.schemas.records import digest
from bgmbench.schemas.run import VERDICTS, Judgement
from bgmbench.text.answers import answer_type_named

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Judged:
    added: int
    missing: int
    """Responses that the judge has not read, because its request failed. The same call asks again."""


def judge(run: str | Path, model: ModelChoice, *, endpoints: Sequence[str] = (), progress: Progress = silent) -> Judged:
    """Asks `model` which option each response of `run` picks, and stores its verdicts there for `report`.

    It reads each different response once, and is told neither the question nor the right answer.

    >>> def always_a(parts):
    ...     return "A"
    >>> judge("multiple-choice-run", always_a)
    Judged(added=4, missing=0)
    """
    folder = RunFolder(Path(run))
    items = folder.description().items
    options = {(i.setting, i.item_id): i.choices for i in items if answer_type_named(i.answer_type).picks_option}
    if not options:
        raise InputError(f"{run}: has no multiple-choice items, and a judge reads only those")
    loaded = load_model(model, endpoints)
    with folder.claimed():
        earlier = folder.judgements()
        if other := next((each.judge for each in earlier if each.judge != loaded.identity), None):
            raise InputError(
                f"{run}: was judged by `{other.name}`, or with other settings; use that, or delete {VERDICTS}"
            )
        prompts = (
            judge_prompt(response.text or "", choices)
            for response in folder.answers()
            if not PROBES[response.probe].is_transcript
            and (choices := options.get((response.setting, response.item_id)))
        )
        done = {each.input_sha256 for each in earlier}
        due = [prompt for prompt in dict.fromkeys(prompts) if digest(prompt) not in done]
        added = 0
        if due:
            with loaded.started(Start(folder.path / "server-judge.log")) as engine:

                def judgements() -> Iterator[Judgement]:
                    replies = engine.replies(Query([prompt]) for prompt in due)
                    for position, reply in counted(replies, len(due), f"Asking {loaded.name}", progress):
                        if reply.text is None:
                            logger.warning("A request failed: %s", reply.error)
                        else:
                            yield Judgement(loaded.identity, digest(due[position]), reply.text)

                added = sum(1 for _ in appending(folder.path / VERDICTS, judgements()))
    return Judged(added, len(due) - added)
