import pytest

from bgmbench.eval import Grade, grade, grade_last_number
from bgmbench.schemas.errors import InputError
from bgmbench.text.answers import check_answer

METALS = ("铁", "铜")


@pytest.mark.parametrize("language", ["en", "zh-Hans"])
@pytest.mark.parametrize(
    ("response", "gold", "extracted"),
    [
        *[(said, ("北京", "word"), "北京") for said in ("北京", "答案是北京。", "**北京**", "答案：「北京」")],
        *[(said, ("北京", "word"), None) for said in ("不是北京", "北京大学", "中国的首都是北京。", "我没有听清楚")],
        ("上海", ("北京", "word"), "上海"),
        ("不是", ("是", "word", ("是", "不是")), "不是"),
        ("答えは東京です。", ("東京", "word"), "東京"),
        *[(said, ("42", "number"), "42") for said in ("４２", "٤٢", "答案是42。", "一共 \\boxed{42} 个，还剩3个。")],
        *[(said, ("42", "number"), None) for said in ("答案不是42", "答案是42万", "四十二", "ไม่ใช่ 42", "Это не 42")],
        *[(said, ("B", "choice", METALS), "B") for said in ("答案：Ｂ", "答案是铜。", "B、铜")],
        *[(said, ("B", "choice", METALS), None) for said in ("不是B", "答案是A或B")],
    ],
)
def test_another_script_is_read_exactly_or_not_at_all(response, gold, extracted, language):
    assert grade(response, *gold, language=language) == Grade(extracted == gold[0], extracted)


def test_english_that_quotes_another_script_is_still_english():
    assert grade("The sign 水 means water, so it is B.", "B", "choice").correct
    assert grade("It is 北京大学.", "北京大学", "word").correct


@pytest.mark.parametrize(
    ("response", "extracted"),
    [
        *[
            (said, "3.5")
            for said in ("3,5", "3.5", "7/2", "Die Antwort ist 3,5. Denn 7 : 2 ergibt das.", r"\boxed{3{,}5}")
        ],
        ("Antwort: -3,5 €", "-3.5"),
        ("0,125", "0.125"),
        ("1 250,5", "1250.5"),
        ("1.250.000", "1250000"),
        *[(said, None) for said in ("1.250", "1,250", "Es sind nicht 3,5.", "Die Antwort ist 3,5 Millionen.", "3,5,7")],
    ],
)
def test_a_german_number_is_never_misread(response, extracted):
    assert grade(response, "3,5", "number", language="de") == Grade(extracted == "3.5", extracted)


def test_thousands_are_read_where_the_language_has_one_convention():
    assert grade("答案是1,250", "1250", "number", language="zh").correct


def test_the_last_number_keeps_its_decimal_comma():
    assert grade_last_number("Es sind 3,5 kg.", "3.5", language="de") == Grade(True, "3.5")


@pytest.mark.parametrize(
    ("response", "gold", "extracted"),
    [
        ("STRASSE", ("Straße", "word"), "Straße"),
        ("Die Antwort ist „St. Gallen“.", ("St. Gallen", "word"), "St. Gallen"),
        ("Nicht Köln", ("Köln", "word"), None),
        ("Bonn", ("Köln", "word"), "Bonn"),
        ("(b) Kupfer", ("B", "choice", ("Eisen", "Kupfer")), "B"),
        ("(A) Kupfer", ("B", "choice", ("Eisen", "Kupfer")), None),
        ("Kein Kupfer.", ("B", "choice", ("Eisen", "Kupfer")), None),
    ],
)
def test_german_words_and_options_are_compared_exactly(response, gold, extracted):
    assert grade(response, *gold, language="de") == Grade(extracted == gold[0], extracted)


@pytest.mark.parametrize(
    ("answer", "answer_type", "language", "message"),
    [
        ("1.250", "number", "de", "not one clear number"),
        ("seven", "number", "de", "not one clear number"),
        ('{"instruction_id_list": ["punctuation:no_comma"], "kwargs": [{}]}', "ifeval", "zh", "English only"),
        ("7", "number", "German", "BCP 47"),
    ],
)
def test_what_cannot_be_graded_in_a_language_is_refused(answer, answer_type, language, message):
    with pytest.raises(InputError, match=message):
        check_answer(answer, answer_type, language=language)
    with pytest.raises(InputError, match=message):
        grade("", answer, answer_type, language=language)
