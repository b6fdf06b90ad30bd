import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textsift.text.tokens import tokenize

# Marks, jamo and their bases are where normal forms differ, and rare in arbitrary text.
TRICKY = "aiIİ =\u0338\u0307\u0301\u0323\u0345ᾳΐ\u1100\u1161\u11a8가각か\u3099़्कя\u200d"


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Not bad!", "not bad !"),
        ("don’t STOP…", "don ' t stop . . ."),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("很好吃ok", "很 好 吃 ok"),
        ("น้ำดี", "น้ํ า ดี"),
        ("좋아요 ㅋㅠ", "좋아요 ㅋㅠ"),
        ("Straße ΟΔΟΣ İyi", "strasse οδοσ iyi"),
        ("ＦＵＬＬ ﬁne™", "full fine ™"),
        ("love❤️👍🏽", "love ❤ 👍 🏽"),
        ("soft\u00adhyphen\u00a0nbsp\0nul", "softhyphen nbsp nul"),
        ("half \ud83d", "half ?"),
        (" \t\n", ""),
    ],
)
def test_tokens(text, tokens):
    assert tokenize(text) == tokens.split()


@given(
    st.text(
        st.sampled_from(TRICKY) | st.characters(max_codepoint=0xFFFF, codec="utf-8"), max_size=25
    )
)
def test_normal_forms_give_the_same_tokens(text):
    forms = [tokenize(unicodedata.normalize(form, text)) for form in ("NFC", "NFD")]
    assert forms == [tokenize(text)] * 2


def test_every_composed_character_matches_its_decomposition():
    composed = [
        character
        for character in map(chr, range(0x30000))
        if unicodedata.normalize("NFD", character) != character
        and unicodedata.ucd_3_2_0.category(character) != "Cn"
    ]
    text = " ".join(f"a{character}b" for character in composed)
    assert len(composed) > 12_000
    assert tokenize(text) == tokenize(unicodedata.normalize("NFD", text))


@given(st.text(), st.text())
def test_a_space_parts_tokens(left, right):
    assert tokenize(f"{left} {right}") == tokenize(left) + tokenize(right)
