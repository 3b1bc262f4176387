"""bgmbench as a task of inspect_ai. docs/your-harness.md shows how to run it, and how to import its log."""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ContentAudio, ContentText, GenerateConfig
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from numbered_mixes import NumberedMixes, is_right


@task
def bgmbench(dataset: str, options: dict | None = None) -> Task:
    """`dataset` is an absolute path, or `org/name@tag`. `options` are arguments of `iter_mixes`."""
    mixes = NumberedMixes(dataset, **options or {})
    return Task(
        dataset=[
            Sample(f"{row['item_id']} under {row['condition']}", id=number, metadata={"bgmbench": row})
            for number, row in enumerate(mixes.rows, 1)
        ],
        solver=ask(mixes.parts),
        scorer=graded(),
        config=GenerateConfig(temperature=0, max_tokens=1024),
        fail_on_error=False,  # a failed request is imported as missing
    )


@solver
def ask(parts_by_number) -> Solver:
    """Replaces the sample's input, which is only its name, with its text and audio."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        content = [
            ContentText(text=value) if kind == "text" else ContentAudio(audio=value, format="wav")
            for kind, value in parts_by_number(int(state.sample_id) - 1)
        ]
        state.messages[-1] = ChatMessageUser(content=content)
        return await generate(state)

    return solve


@scorer(metrics=[accuracy()])
def graded() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        return Score(value=CORRECT if is_right(state.metadata["bgmbench"], state.output.completion) else INCORRECT)

    return score
