import pytest
from hypothesis import given
from hypothesis import strategies as st
from num2words import num2words

from bgmbench.eval.grading import Grade, grade, grade_last_number
from bgmbench.text.answers import ANSWER_TYPES

ECHO = ANSWER_TYPES["number"].request

GIVES_18 = {
    "bare": ["18", "18.", " $18.00\n", "Eighteen.", "18 dollars", "**18**", "18\n\nShe sells 9 eggs and keeps 7."],
    "stated": [
        "The answer is, 18.",
        "the answer is eighteen",
        "The answer is: 18 (9 eggs at $2 each).",
        "The answer is 18, since 9 × 2 = 18 and 7 are used.",
        "The answer is 18 - she sells 9 eggs.",
        "The answer is 18 dollars and she keeps 7 eggs.",
        "The answer is 9 * 2 = 18.",
        "The answer is 9 eggs x $2 = $18.",
        "The answer is 18 = 9 × 2.",
        "The answer is 18 hours, or 1080 minutes.",
        "The answer to question 3 is 18. That took 2 steps.",
        "The answer is that she makes $18 in 2 days.",
        "Final Answer: The final answer is $18$. I hope it is correct.",
        "### Final Answer\n\n18\n\nThat is 126 a week.",
        "**Answer:**\n\nShe makes **$18** from 9 eggs.",
        "Answer:\n1. She has 16 eggs.\n2. She sells 9.\n3. She makes $18.",
        "Answer: She starts with 16 eggs. She sells 9. So she makes $18.",
        "Answer:\n16 - 7 = 9\n9 * 2 = 18",
        "The answer is not 20, but 18.",
        "The answer is 18, not 20.",
        "The answer is 18. Check: 18 / 2 = 9, so the answer is correct.",
        "The answer is 18. If she sold 10, the answer would be 20.",
        "The answer is 18. If she eats none, the answer is 24.",
        "The answer is 18. This answer is rounded to 2 places.",
        "The answer is 18. Wait, let me check: 18 / 2 = 9. Yes.",
        "The answer is 18. Let me know if the answer is unclear!",
        "The answer is obtained by doubling 9. She makes $18.",
        '{"answer": 18, "steps": 3}',
        "<answer>18</answer> after 3 steps",
        "So she makes $18. The answer is",
        "The answer is 18.<|im_end|>The answer is 4.",
    ],
    "latex": [
        r"\[ \boxed{\$18} \] over 2 days",
        r"$\boxed{18 \text{ dollars}}$",
        r"\boxed{\textbf{18}}",
        r"The answer is \(\frac{36}{2}\).",
        r"\boxed{x = 18}",
        r"\boxed{18^\circ}",
        r"The answer is 18\%.",
        "\\[\n9 \\times 2 = 18\n\\]",
        r"The answer is \boxed{18}, and the final answer is 18.",
    ],
    "corrected": [
        "The answer is 20. Let me recount. The answer is 18.",
        "The answer is 20. Actually, it's 18.",
        "The answer is 20. Wait, that's wrong. She sells 9, so she makes $18.",
        "The answer is 20. Correction: 18.",
        "She sells 10. Wait, it's 9. So she makes $18.",
        "The answer is 20... no, wait, 18.",
        "The answer is 5 or 6. On reflection the answer is 18.",
        "The answer is 20. Let me recalculate: 9 × 2 = 18. So she makes $18.",
        "The answer is 18. At first I made a mistake with the muffins.",
        r"\boxed{20} Hmm. \boxed{18}",
    ],
    "prose": [
        "After 5 days, she has 18 apples.",
        "She makes $18 in 7 days.",
        "The total cost of the 3 shirts is $18.",
        "Each one costs 18 dollars.",
        "She is left with 18 apples for her 2 sons.",
        "She makes $18 (9 eggs at $2).",
        "She makes $18. Is there one more thing I can do for you?",
        "She makes $18. No one disputes it.",
        "The two brothers have 18 marbles.",
        "Step 1: she sells 9.\nStep 2: she earns 18.",
        "#### 1. Count\nShe sells 9.\n#### 2. Multiply\nShe earns 18.",
        "The number of pupils who did not go is 18.",
        "Nine times two is eighteen.",
        "She pays 3 workers, so she needs 18 coins.",
        "She works 3 shifts and earns a total of $18.",
        "It takes 3 workers **18 days**.",
        "She sells **9** eggs. She makes $18 for the 9 eggs.",
        "She makes $18 a day, which is $126 a week.",
    ],
    "echoed": [
        f"She makes $18. {ECHO}",
        "Give the final answer as a number: 18.",
        f"{ECHO}\n18",
        "Question: Ann has 20 eggs and eats 2. How many are left?\nAnswer: 18",
        "Let me use the 2 facts given.\nQuestion: How many are left?\nThe answer is 18.",
    ],
    "run on": [
        "The answer is 18.\n\nQ: Tom has 3 cats and gets 2. How many?\nA: The answer is 5.",
        "She makes $18.\n\n**Question:** Tom has 3 cats. How many legs?\n#### 12",
        "The answer is 18.\nHuman: What is 2 + 2?\nAssistant: The answer is 4.",
        "The answer is 18.\n\nTom has 3 cats and gets 2 more. How many cats does he have?\nThe answer is 5.",
    ],
}

GIVES_NOTHING = [
    "",
    "I could not hear the question. Could you say it one more time?",
    "The answer is 18 or 20.",
    "The answer is either 18 or 20 dollars.",
    "The answer is 18 dollars or 20 dollars.",
    "The answer is 18 (or maybe 20).",
    "The answer is 18. Or 20.",
    "The answer is 18, but it could be 20.",
    "The answer is 18 or the answer is 20.",
    "The answer is between 18 and 20.",
    "The answer is 18-20.",
    "The answer is 18 to 20.",
    "The answer is 18, 19, 20.",
    "The answer is 18 + 2.",
    "The answer is 18,5.",
    "The answer is 18:30.",
    "The answer is 18^2.",
    r"The answer is 18\sqrt{2}.",
    "The answer is not 18.",
    "The answer is more than 18.",
    "I don't think the answer is 18.",
    "She has 18 eggs. The answer is unknown.",
    "The answer is 18. No, the answer is not 18.",
    "The answer is 18. Wait, that's wrong.",
    r"\boxed{18} or \boxed{20}",
    r"\boxed{20}, \boxed{18}",
    "Ann has 5 and Bo has 18.",
    "Is it 18?",
    "She starts with 9 * 2 = 18 eggs. Next we need to work out how",
    "18\n19\n20",
    "She has 7 eggs, so we need 9 + 18",
    ECHO,
    f"Ann has 18 eggs. How many are left? {ECHO}",
]


@pytest.mark.parametrize("response", [response for kind in GIVES_18.values() for response in kind])
def test_reads_the_answer(response):
    assert grade(response, "18", "number") == Grade(True, "18")


@pytest.mark.parametrize("response", GIVES_NOTHING)
def test_never_guesses(response):
    assert grade(response, "18", "number") == Grade(False, None)


@pytest.mark.parametrize(
    ("response", "answer", "expected"),
    [
        ("The answer is 0.75.", "3/4", Grade(True, "0.75")),
        (r"\boxed{-\dfrac{1}{3}}", "-1/3", Grade(True, "-1/3")),
        (r"\boxed{2\frac12}", "2.5", Grade(True, "2.5")),
        ("The share is 0.45, or 45%.", "0.45", Grade(True, "0.45")),
        ("The share is 0.45, or 45%.", "50", Grade(False, "45")),
        ("The answer is 0.33.", "1/3", Grade(False, "0.33")),
        ("The answer is 2.5 million.", "2,500,000", Grade(True, "2500000")),
        ("The answer is 70 000.", "70000", Grade(True, "70000")),
        ("The answer is minus ten.", "-10", Grade(True, "-10")),
        ("Answer: **-$5**", "$5", Grade(False, "-5")),
        ("The answer is 7", "007", Grade(True, "7")),
        ("The answer is one.", "1", Grade(True, "1")),
        ("There are 5 birds. The answer is 0.", "0", Grade(True, "0")),
        ("The answer is 180.", "18", Grade(False, "180")),
        ("The answer is 9007199254740993", "9007199254740992", Grade(False, "9007199254740993")),
    ],
)
def test_compares_exact_values(response, answer, expected):
    assert grade(response, answer, "number") == expected


@given(st.integers(-(10**9), 10**9), st.integers(0, 999))
def test_a_stated_answer_beats_its_neighbours_in_any_spelling(value, other):
    for spelling in (str(value), f"**{value:,}**", num2words(value), rf"$\boxed{{{value}}}$"):
        response = f"We start with {other}. The answer is {spelling}. That took {other} seconds."
        assert grade(response, "0", "number").extracted == str(value)


def test_the_last_number_rule_reads_only_the_last_visible_digits():
    assert grade_last_number("The answer is 96 for 4 rooms, a good one.<think>7", "4") == Grade(True, "4")
    assert grade_last_number("None.", "4") == Grade(False, None)
