from hypothesis import given
from hypothesis import strategies as st

from bgmbench.builders.speech.spoken import sentences


def test_pieces_end_at_full_stops_but_not_at_labels():
    assert sentences("Who won? Option A: Ida. Wow!") == ["Who won?", "Option A: Ida.", "Wow!"]


def test_no_piece_is_without_a_word():
    assert sentences("") == []
    assert sentences(". Yes. ? !") == ["Yes."]


def test_a_long_sentence_is_cut_at_a_comma():
    first, second = "la " * 29 + "la,", "do " * 29 + "do."
    assert sentences(f"{first} {second}") == [first, second]


def test_a_cut_without_a_comma_spares_a_number():
    pieces = sentences("la " * 46 + "of two hundred fifty thousand six hundred " + "la " * 20)
    assert pieces[1].startswith("of two hundred fifty thousand six hundred")


@given(st.lists(st.sampled_from(["la"] * 30 + ["of", "so,", "end."]), min_size=40, max_size=300))
def test_every_word_is_kept_in_short_pieces(words):
    pieces = sentences(" ".join(words))
    assert " ".join(pieces).split() == words
    assert max(len(piece.split()) for piece in pieces) <= 50


def test_another_language_ends_at_its_own_marks_and_lines_but_not_at_abbreviations():
    text = "Am 3. Mai kommt z. B. Anna vorbei. Wer kommt?\n(A) Anna\n(B) Jan"
    assert sentences(text, "de") == ["Am 3. Mai kommt z. B. Anna vorbei.", "Wer kommt?", "(A) Anna", "(B) Jan"]
    assert sentences("他有3.5元。「够吗？」请回答。", "zh") == ["他有3.5元。", "「够吗？」请回答。"]
