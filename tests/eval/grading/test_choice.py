import pytest

from bgmbench.eval.grading import Grade, grade
from bgmbench.text.answers import ANSWER_TYPES

METALS = ["iron", "copper", "a magnet", "glass"]
ECHO = ANSWER_TYPES["choice"].request

GIVES_B = [
    *["B", "b", "(B)", "B.", "B)", "**B**", "[B]", "Option B", "option b.", "Copper", "B. copper", "B, copper."],
    *["B: copper", "B copper", "B - copper", "(B) Copper is the best conductor, unlike iron."],
    "the answer is b",
    "The answer is, B.",
    'The answer is "B".',
    "The answer is option B, copper.",
    "The answer is the letter B.",
    "The answer is copper.",
    "The answer is copper (B).",
    "The correct answer is:\n\n**B. Copper**\n\nA is magnetic and D is brittle.",
    "The correct option is B because A rusts.",
    "The answer is B, not A.",
    "The answer is B, A is wrong.",
    "The answer is B and I am sure of it.",
    "The answer is B. A magnet would not do.",
    "The answer is B. Option C is a tempting one.",
    "The answer is not A, it is B.",
    "The answer is A. Wait, no, it's B.",
    "The answer is A. On reflection, the answer is B.",
    r"$\boxed{\text{B}}$",
    r"\boxed{(B)}",
    "I would choose B over A.",
    "I think it's B.",
    "A good conductor is needed, so B.",
    "B is correct. Iron rusts and glass breaks.",
    "Option B is the best choice.",
    "A and C are wrong. It is B.",
    "It is not iron but copper.",
    "Neither A nor C fits. That leaves B.",
    "Copper conducts better than iron.",
    "A. iron - incorrect\nB. copper - correct\nC. a magnet - incorrect\nD. glass - incorrect",
    "A. Iron rusts.\nB. Copper conducts.\nC. A magnet attracts.\n\nTherefore, the best conductor is copper.",
    "B. copper\n\nThe others:\nA. iron rusts.\nC. a magnet attracts.",
    "B. copper\n\nThe others:\nC. a magnet attracts.\nD. glass breaks.",
    "It's B. Vitamin C has nothing to do with it.",
    "Give the letter of the correct option as the final answer: B",
    f"B. {ECHO}",
    "The answer is B.\n\nQuestion: Which is clear?\nA. wood\nD. glass\nAnswer: D",
]

GIVES_NOTHING = [
    *["A or B", "A/B", "B and C", "A, B, C, D", "Not B.", "Is it B?", "iron or copper"],
    "A difficult question.",
    "The wire is copper. It is 2 m long. Its area is small. We now find the resistance, which",
    "So the count is 2(B) + 1.",
    "I cannot tell.",
    "The answer is B or C.",
    "The answer is b or c.",
    "The answer is (B) copper or (C) a magnet.",
    "The answer is B, C.",
    "The answer is B, or possibly C.",
    "The answers are B and D.",
    "Both A and B are correct.",
    "A is correct. B is correct.",
    "The answer is not B.",
    "The answer is definitely not (B) copper.",
    "It is neither A nor B.",
    "B is incorrect.",
    "We can rule out B.",
    "I don't think it is copper.",
    "It could be B. It could also be C.",
    "Copper is close, but the answer is none of these.",
    "The answer is E.",
    "Answer: A lot depends on the wire.",
    "A. iron\nB. copper\nC. a magnet\nD. glass",
    "Let us see.\n(A) Iron rusts.\n(B) Copper is",
    "Let us go through the options. Option B says copper, and we need to",
    f"Which conducts best? A, iron. B, copper. C, a magnet. D, glass. {ECHO}",
    ECHO,
]


@pytest.mark.parametrize("response", GIVES_B)
def test_reads_the_answer(response):
    assert grade(response, "B", "choice", METALS) == Grade(True, "B")


@pytest.mark.parametrize("response", GIVES_NOTHING)
def test_never_guesses(response):
    assert grade(response, "B", "choice", METALS) == Grade(False, None)


@pytest.mark.parametrize(
    ("response", "choices", "letter"),
    [
        ("The answer is a magnet.", METALS, "C"),
        ("Answer: A magnet", METALS, "C"),
        ("The answer is A because it rusts.", METALS, "A"),
        ("The answer is A iron", METALS, "A"),
        ("the answer is a.", METALS, "A"),
        ("A. iron\n\nIt is the one that rusts.", METALS, "A"),
        ("The answer is (A) copper.", METALS, "A"),
        ("The answer is B, 4, and 2 is too few.", ["2", "4", "6"], "B"),
        ("The answer is copper, and glass has no free electrons.", METALS, "B"),
        ("The answer is B, and C is also correct.", METALS, None),
        ("The answer is A, B, and C are all correct.", METALS, None),
        ("The answer is I.", [], "I"),
        ("The answer is I think C.", [], "C"),
        ("The answer is both A and B.", ["x ray", "sound", "Both A and B"], "C"),
        ("The answer is C, both A and B.", ["x ray", "sound", "Both A and B"], "C"),
        ("The answer is none of the above.", ["one", "two", "None of the above"], "C"),
        ("The answer is 3.", ["two", "three"], "B"),
        ("The answer is 16.", ["6", "1", "16.5"], None),
        ("The answer is -4.", ["4", "-4"], "B"),
        ("The answer is B. 2 + 2 = 4", ["2", "4"], "B"),
        ("The answer is very high.", ["high", "very high"], "B"),
        ("It is dark red.", ["red", "dark red"], "B"),
        ("The answer is St. Louis.", ["St. Paul", "St. Louis"], "B"),
        ("The answer is B.", ["O", "A", "B"], "B"),
        ("The answer is red.", ["red", "Red"], None),
        ("The answer is B, False, True.", ["True, True", "False, True"], "B"),
        ("The answer is C. Wrong, Wrong", ["Not wrong, Wrong", "Wrong, Not wrong", "Wrong, Wrong"], "C"),
        ("The answer is B: wrong, not wrong", [], "B"),
        ("The answer is (B) is not a metal.", ["is a metal", "is not a metal"], "B"),
        ("The answer is B, cannot be determined.", [], "B"),
        ("The answer is (A) to increase B cells.", [], "A"),
    ],
)
def test_letters_and_texts_are_told_apart(response, choices, letter):
    assert grade(response, "A", "choice", choices) == Grade(letter == "A", letter)
