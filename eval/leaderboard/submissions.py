"""A run as a leaderboard's files: `runs/<run>/<setting>.json` and `.parquet`.

Each setting stands alone, so that a run can arrive in parts, and from the folders of different builds.
"""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pyarrow.parquet as pq
from msgspec.structs import replace

from bgmbench.eval.grading import GRADER_VERSION
from bgmbench.eval.panels.distances import unreferenced_settings
from bgmbench.eval.panels.scores import Score, graded
from bgmbench.eval.runs.folder import RunFolder
from bgmbench.eval.runs.joining import by_model
from bgmbench.eval.runs.merging import only
from bgmbench.hub.snapshots import Snapshot
from bgmbench.loaders.dataset import read_records, read_rows
from bgmbench.schemas import licences
from bgmbench.schemas.columns import as_row, columns_of, write_parquet
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.files import file_sha256
from bgmbench.schemas.leaderboard import LEADERBOARD_FORMAT, SharedScore, Submission
from bgmbench.schemas.records import digest, read_document, write_document
from bgmbench.schemas.run import Key, Response, Run

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Part:
    """One setting of one submitted run."""

    run_id: str
    setting: str
    place: Snapshot | Path
    """The leaderboard that has its files, or a local folder of the same layout."""

    @property
    def paths(self) -> tuple[str, str]:
        """Of its description and of its rows, in the leaderboard."""
        stem = f"runs/{self.run_id}/{self.setting}"
        return f"{stem}.json", f"{stem}.parquet"

    def file(self, path: str) -> Path:
        """It is downloaded if need be."""
        return self.place / path if isinstance(self.place, Path) else self.place.download(path)

    @cached_property
    def checksums(self) -> dict[str, str]:
        """The SHA-256 of each file, by its path. A file whose checksum the Hub lists is not downloaded."""
        listed = {} if isinstance(self.place, Path) else self.place.files
        return {path: (path in listed and listed[path].sha256) or file_sha256(self.file(path)) for path in self.paths}

    @property
    def description(self) -> Path:
        return self.file(self.paths[0])

    @property
    def rows(self) -> Path:
        return self.file(self.paths[1])

    @property
    def answered(self) -> int:
        return int(pq.read_metadata(self.rows).num_rows)

    def inputs(self) -> set[tuple[str | None, Key]]:
        """Each answered key, with the hash of its input where that is shared."""
        rows = read_rows(self.rows, [*Key._fields, "input_sha256"])  # scores and older files lack some of them
        return {(row.pop("input_sha256", None), Key(**row)) for row in rows}

    def submission(self) -> Submission:
        submission = read_document(self.description, Submission, LEADERBOARD_FORMAT)
        run = submission.run
        settings = {item.setting for item in run.items} | {setting for plan in run.plans for setting in plan.items}
        if settings != {self.setting} or run_id(run, submission.submitter) != self.run_id:
            raise InputError(f"{self.paths[0]}: describes another run or setting than its path; restore or delete it")
        return submission

    def responses(self) -> Iterator[Response]:
        return read_records(self.rows, Response)

    def shared_scores(self) -> Iterator[tuple[Key, Score]]:
        return (
            (row.key_of(vote=0), Score(row.correct, row.unparsed, row.truncated, row.clipped))
            for row in read_records(self.rows, SharedScore)
        )


def run_id(run: Run, submitter: str) -> str:
    """The same for the same model from the same person, so that submitting a grown run replaces it."""
    name = re.sub(r"[^a-z0-9]+", "-", run.model.name.lower()).strip("-")[:40]
    model = {field: value for field, value in as_row(run.model).items() if value is not None}  # fields may be added
    return f"{name or 'run'}-{digest(model, submitter)[:10]}"


def packed(folders: Sequence[RunFolder], submitter: str, scratch: Path) -> Iterator[Part]:
    """Writes each setting that has a response, and reference answers, to `scratch`."""
    for run, answers in by_model(folders):
        left_out = unreferenced_settings(run)
        if left_out and all(item.setting in left_out for item in run.items):
            raise InputError(
                f"{run.model.name}: its questions have no reference answer, and a leaderboard holds accuracies; "
                "share a report instead"
            )
        for setting in sorted(left_out):
            logger.warning("%s: is not submitted, because its questions have no reference answer.", setting)
        for setting in dict.fromkeys(item.setting for item in run.items if item.setting not in left_out):
            part = Part(run_id(run, submitter), setting, scratch)
            _write(part, only(run, setting), answers(setting), submitter)
            if part.answered:
                yield part


def parts_in(there: Snapshot) -> Iterator[Part]:
    stems = {
        match.groups()
        for path in there.files
        if (match := re.fullmatch(r"runs/([\w-]+)/(\w+)\.(?:json|parquet)", path))
    }
    return (Part(name, setting, there) for name, setting in sorted(stems))


def _write(part: Part, run: Run, responses: Iterable[Response], submitter: str) -> None:
    if any(licences.why_not_public(item.licence) for item in run.items):  # a response may quote its question
        scores = (key._asdict() | score._asdict() for key, score in graded(run, responses))
        write_parquet(part.rows, columns_of(SharedScore), scores)
        withheld = {"answer": "", "choices": (), "text": "", "spoken_text": "", "words_answer": None}
        blank = replace(run, items=tuple(replace(item, own_columns={}, **withheld) for item in run.items))
        write_document(part.description, Submission(LEADERBOARD_FORMAT, submitter, GRADER_VERSION, blank))
    else:
        write_parquet(part.rows, columns_of(Response), map(as_row, responses))
        write_document(part.description, Submission(LEADERBOARD_FORMAT, submitter, None, run))
