"""What people call their columns."""

import re

from textsift.data.label_names import plain


def _words(words: str) -> frozenset[str]:
    return frozenset(words.split())


TEXT = _words(
    "text review comment body content sentence tweet message quote document description response "
    "answer question utterance query post headline title subject feedback verbatim abstract "
    "texte texto testo tekst teksti kommentar commentaire comentario текст 文本"
)
THE_LABEL = _words("label class target y")
"""Names that settle which column to predict."""
CLASSES = _words(
    "label class classe category categorie sentiment polarity topic intent tag code type emotion "
    "genre language kategorie klasse etiqueta categoria"
)
AMOUNTS = _words("score rating star grade")
LABEL = THE_LABEL | CLASSES | AMOUNTS
VAGUE = _words("type code language genre")
"""Names that as often describe a row as label it."""
TOKEN = _words("token word form")
TAG = _words("tag label ner po upo xpo entity iob bio")
"""As `words_in` gives them, which takes POS for a plural."""
ID = _words("id uuid guid key idx index file")
LABEL_STUDIO_BOOKKEEPING = _words("annotator annotation_id created_at updated_at lead_time")


def words_in(name: str) -> list[str]:
    """The words of a column name, in the singular: "reviewTexts_2" has review and text."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    words = re.findall(r"[^\W\d_]+", plain(spaced))
    return [re.sub(r"(?<=ss)es$|(?<=[^s])s$", "", re.sub(r"ies$", "y", word)) for word in words]


def is_named(name: str, vocabulary: frozenset[str]) -> bool:
    """Whether the name is one of these words, or a few words that end in one."""
    words = words_in(name)
    return 0 < len(words) <= 3 and words[-1] in vocabulary


def is_exactly(name: str, vocabulary: frozenset[str]) -> bool:
    return len(words_in(name)) == 1 and is_named(name, vocabulary)


def numbers_sentences(name: str) -> bool:
    return bool(re.fullmatch(r"sent(ence)?[ _-]?(id|idx|#|no|num|number|index)", plain(name)))


def stem(name: str) -> str:
    """What Code1 and Code2 share, or Q5_price and Q5_speed."""
    match = re.match(r"(.*?\d+)[-_. ]+\S|(.*?[^\W\d_])[-_. ]*\d+$", plain(name))
    return (match[1] or match[2]) if match else ""
