import pytest

from bgmbench.builders.speech.spoken import piper_input


@pytest.fixture(scope="module")
def phonemes():
    phonemiser = pytest.importorskip("piper.phonemize_espeak").EspeakPhonemizer()
    return lambda text: "".join(map("".join, phonemiser.phonemize("en-us", text))).replace("ˈ", "").replace("ˌ", "")


@pytest.mark.parametrize(
    "sentence",
    ["Team A wins.", "Option A: ten.", "If a equals two.", "A is big.", "Drop the letter a from it.", "Find AB."],
)
def test_the_letter_a_is_said_as_a_letter(phonemes, sentence):
    assert "eɪ" in phonemes(piper_input(sentence)).replace(",", " ").replace(":", " ").split()


@pytest.mark.parametrize(
    "sentence",
    ["A dog has a bone.", "Option B: A cat.", "Read A Long Walk.", "DO IT NOW.", "Stay close to an ox.", "A-list"],
)
def test_articles_and_short_words_are_left_alone(sentence):
    assert piper_input(sentence) == sentence


def test_close_is_the_verb_before_a_bracket(phonemes):
    assert "kloʊz" in phonemes(piper_input("two, close parenthesis."))


def test_xi_is_not_roman_eleven(phonemes):
    assert phonemes(piper_input("xi")) == "zaɪ"


def test_commas_does_not_end_like_commerce(phonemes):
    assert phonemes(piper_input("Commas")) == phonemes(piper_input("commas")) == "kɑːmʌz"


def test_nothing_is_read_as_phonemes():
    assert "[[" not in piper_input("Say [[[hello]]] twice.")


def test_option_o_is_kept_apart_from_optional():
    assert piper_input("Option O: black.") == "Option, O: black."


def test_another_language_is_not_respelled_but_cannot_pass_for_phonemes():
    assert piper_input("Il y a un [[an]] et A.", "fr") == "Il y a un [ [an] ] et A."
