"""Run models, grade, compare and publish results. These names are public; the modules behind them are not."""

from bgmbench.eval.commands.budgeting import Budget, plan
from bgmbench.eval.commands.comparing import Comparison, compare
from bgmbench.eval.commands.importing import Imported, import_responses
from bgmbench.eval.commands.judging import Judged, judge
from bgmbench.eval.commands.mixes import iter_mixes, parts_of
from bgmbench.eval.commands.pairing import pairs
from bgmbench.eval.commands.running import RunResult, run
from bgmbench.eval.commands.smoke import Smoke
from bgmbench.eval.grading import GRADER_VERSION, Grade, grade, grade_last_number, grade_loose
from bgmbench.eval.leaderboard.reproducing import Reproduction, reproduce
from bgmbench.eval.leaderboard.submitting import Standings, submit
from bgmbench.eval.models import download_model
from bgmbench.eval.models.function import PythonModel
from bgmbench.eval.reporting import Report, report
from bgmbench.schemas.errors import InputError

__all__ = [
    "GRADER_VERSION",
    "Budget",
    "Comparison",
    "Grade",
    "Imported",
    "InputError",
    "Judged",
    "PythonModel",
    "Report",
    "Reproduction",
    "RunResult",
    "Smoke",
    "Standings",
    "compare",
    "download_model",
    "grade",
    "grade_last_number",
    "grade_loose",
    "import_responses",
    "iter_mixes",
    "judge",
    "pairs",
    "parts_of",
    "plan",
    "report",
    "reproduce",
    "run",
    "submit",
]
