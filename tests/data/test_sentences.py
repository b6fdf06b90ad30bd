import gzip
import json
import re
import struct

import numpy as np
import pandas as pd
import polars as pl
import pytest
from synthetic import sentences, tagger

import textsift
from textsift.data.formats import decoding
from textsift.data.vectors import read_vectors
from textsift.text.splitting import Splitting

TOKENS = [["#tag", "in", "New York", "#"], ["Oslo", '"', "is"], ["ok"]]
TAGS = [["O", "O", "B-LOC", "O"], ["B-LOC", "O", "O"], ["O"]]
CONLLU = (
    "# sent_id = 1\n# text = can't balaly\n1-2\tcan't\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "1\tcan\tcan\tAUX\tMD\t_\t0\troot\t_\t_\n2\tn't\tnot\tPART\tRB\tPolarity=Neg\t1\tx\t_\t_\n"
    "2.1\tgo\tgo\tVERB\tVB\t_\t_\t_\t1:x\t_\n3\tbalaly\t_\tX\tRB\t_\t1\tx\t_\tSpaceAfter=No\n\n"
    "# sent_id = 2\n1\t#\t#\tSYM\tNN\t_\t0\troot\t_\t_\n\n"
)


def content(data):
    examples = data.examples
    words, bounds = examples.inputs.texts.strings(), examples.inputs.bounds
    tags = [examples.labels[at] for at in examples.answers]
    return tuple(
        [list(own) for own in np.split(np.array(flat, object), bounds[1:-1])]
        for flat in (words, tags)
    )


def columns(separator="\t", gap="\n", middle=""):
    blocks = (
        "".join(f"{word}{separator}{middle}{tag}\n" for word, tag in zip(*pair, strict=True))
        for pair in zip(TOKENS, TAGS, strict=True)
    )
    return gap.join(blocks)


RECORDS = [{"tokens": words, "tags": tags} for words, tags in zip(TOKENS, TAGS, strict=True)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", columns()),
        ("a.txt", columns(" ")),
        ("a.conll", columns(gap=" \t\n\n")),
        ("a.txt", "-DOCSTART- -X- O\n\n" + columns(" ", middle="NN ")),
        ("a.tsv", "token\ttag\n" + columns()),
        ("a.conll", "# id = 1\n" + columns(gap="\n# id = 2\n")),
        ("a.tsv", ("\ufeff" + columns()).replace("\n", "\r\n").rstrip()),
        ("a.tsv", columns().encode("utf-16")),
        ("a.gz", gzip.compress(columns().encode(), mtime=0)),
        ("a.json", json.dumps([{"text": row["tokens"], "tags": row["tags"]} for row in RECORDS])),
        ("a.jsonl", "\n".join(map(json.dumps, RECORDS))),
        ("a.csv", pd.DataFrame(RECORDS).to_csv(index=False)),
    ],
)
def test_every_layout_gives_the_same_sentences(name, text, saved):
    data = textsift.read(saved(name, text))
    assert (data.task, content(data)) == ("tagging", (TOKENS, TAGS))


@pytest.mark.parametrize(
    "data", [(TOKENS, TAGS), (RECORDS,), (pl.DataFrame(RECORDS),), (pd.DataFrame(RECORDS),)]
)
def test_lists_and_frames_give_the_same_sentences(data):
    assert content(textsift.read(*data)) == (TOKENS, TAGS)


def test_a_sentence_may_cross_the_blocks_that_a_file_is_read_in(saved, monkeypatch):
    monkeypatch.setattr(decoding.TextFile.blocks, "__defaults__", (7,))
    assert content(textsift.read(saved("a.conll", columns()))) == (TOKENS, TAGS)


@pytest.mark.parametrize(
    ("label", "tags"),
    [
        (None, ["AUX", "PART", "X"]),
        ("xpos", ["MD", "RB", "RB"]),
        ("feats", ["_", "Polarity=Neg", "_"]),
    ],
)
def test_conllu_gives_its_words_without_ranges_and_empty_nodes(label, tags, saved):
    tokens, found = content(textsift.read(saved("a.conllu", CONLLU), label=label))
    assert (tokens, found[0]) == ([["can", "n't", "balaly"], ["#"]], tags)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.conllu", CONLLU.replace("\tPART", ""), "line 5: expected a number and nine"),
        ("a.conllu", CONLLU.replace("\n\n# sent_id = 2", ""), "line 8: expected the next word"),
        ("a.conll", columns().replace("is\tO", "is"), "line 8: expected 2 columns"),
        (
            "a.jsonl",
            json.dumps(RECORDS[0]) + '\n\n{"tokens": ["a"], "tags": ["O", "O"]}',
            "line 3: .* 1 token but 2 tags",
        ),
        (
            "a.json",
            json.dumps([*RECORDS, {"tokens": ["a", "b"], "tags": ["O"]}]).replace("}, ", "},\n"),
            "line 4 .* 2 tokens but 1 tag",
        ),
        ("a.jsonl", '{"text": "ab", "label": [[0, 9, "X"]]}', "line 1: .* within a text of 2"),
    ],
)
def test_a_fault_is_reported_with_its_line(name, text, message, saved):
    with pytest.raises(textsift.TextsiftError, match=message):
        textsift.read(saved(name, text))


def test_stray_inside_tags_become_beginnings(caplog):
    data = textsift.read([["a", "b", "c"], ["d"]], [["I-X", "I-X", "B-X"], ["I-X"]])
    assert content(data)[1] == [["B-X", "I-X", "B-X"], ["B-X"]]
    assert "rewrote 2 tags" in caplog.text


@pytest.mark.parametrize(
    "spans",
    [
        {"label": [[2, 10, "LOC"], [15, 18, "LOC"]]},
        {
            "spans": [
                {"start": 2, "end": 10, "label": "LOC"},
                {"start": 15, "end": 18, "label": "LOC"},
            ]
        },
        {
            "entities": [
                {"start_offset": 2, "end_offset": 10, "label": "LOC"},
                {"start_offset": 15, "end_offset": 18, "label": "LOC"},
            ]
        },
    ],
)
def test_spans_become_tags_and_those_inside_a_token_are_counted(spans, saved, caplog):
    data = textsift.read(saved("a.jsonl", json.dumps({"text": "😀 New York, or Oslo", **spans})))
    assert content(data) == (
        [["😀", "New", "York", ",", "or", "Oslo"]],
        [["O", "B-LOC", "I-LOC", "O", "O", "B-LOC"]],
    )
    assert data.description()["spans"] == {"total": 2, "misaligned": 1, "overlapping": 0}
    assert "'Osl'" in caplog.text


def test_raw_text_is_split_as_the_training_sentences_were():
    text = "Don't e-mail #me: हिन्दी 好吃 1,5 🇫🇮 👍🏽 👨‍👩‍👧"
    assert Splitting.like({"n't": 9, "'s": 20, "-": 9}, 100).tokens(text) == [
        *("Do", "n't", "e", "-", "mail", "#", "me", ":", "हिन्दी", "好", "吃", "1,5"),
        *("🇫🇮", "👍🏽", "👨‍👩‍👧"),
    ]
    assert Splitting.like({"it's": 9, "a-b": 9, "#x": 5}, 100).tokens(text)[:3] == [
        "Don't",
        "e-mail",
        "#me",
    ]


def test_conllu_output_changes_only_the_tag_of_each_word(cli, saved):
    tagger().save("m.sift")
    saved("a.conllu", CONLLU)
    tags = iter(sum(tagger().predict([["can", "n't", "balaly"], ["#"]]), []))  # noqa: RUF017
    rows = [line.split("\t") for line in CONLLU.split("\n")]
    expected = [
        "\t".join([*row[:3], next(tags), *row[4:]] if row[0].isdigit() else row) for row in rows
    ]
    assert cli("predict", "m.sift", "a.conllu").out == "\n".join(expected)


@pytest.mark.parametrize(
    "output", ["out.conll", "out.conllu", "out.jsonl", "out.parquet", "out.csv"]
)
def test_what_is_written_can_be_read_again(output, cli, saved):
    tagger().save("m.sift")
    tokens = sentences(20, seed=1)[0]
    saved("in.txt", "\n\n".join("\n".join(own) for own in tokens))
    assert cli("predict", "m.sift", "in.txt", "-o", output).code == 0
    named = {} if "conll" in output else {"text": "1", "label": "prediction"}
    assert content(textsift.read(output, **named)) == (tokens, tagger().predict(tokens))


def test_raw_text_gets_offsets_and_entities():
    text = "😀  balaly in Rio de  Janeiro"
    (row,) = textsift.predict(tagger(entities=True), [text]).to_dicts()
    assert [text[start:end] for start, end in row["offsets"]] == row["tokens"] == text.split()
    (entity,) = row["entities"]
    assert (entity["text"], entity["label"], entity["start"]) == ("Rio de  Janeiro", "LOC", 13)
    assert entity["confidence"] == min(row["confidence"][3:])


WORDS = ["the", "new york", "1990", "ö"]
VALUES = np.arange(12, dtype="<f4").reshape(4, 3) / 8
LINES = "".join(
    f"{word} {' '.join(map(str, row))} \n" for word, row in zip(WORDS, VALUES, strict=True)
)


@pytest.mark.parametrize(
    "text",
    [
        LINES,
        "4 3\n" + LINES,
        "\ufeff" + LINES.replace("\n", "\r\n"),
        gzip.compress(LINES.encode(), mtime=0),
    ],
)
def test_vectors_are_read_from_text(text, saved):
    found = read_vectors(str(saved("v", text)), 10)
    assert (found.words, found.values.tolist()) == (WORDS, VALUES.tolist())
    assert read_vectors(str(saved("v", text)), 2).words == WORDS[:2]


@pytest.mark.parametrize("ending", [b"", b"\n"])
def test_vectors_are_read_from_binary_unless_it_is_cut_short(ending, saved):
    entries = (
        f"w{at} ".encode() + struct.pack("<3f", *row) + ending for at, row in enumerate(VALUES)
    )
    whole = b"4 3\n" + b"".join(entries)
    assert read_vectors(str(saved("v.bin", whole)), 10).values.tolist() == VALUES.tolist()
    with pytest.raises(textsift.TextsiftError, match="cut short"):
        read_vectors(str(saved("v.bin", whole[:-6])), 10)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LINES + "a 1 2\n", "line 5: expected a word and 3"),
        (LINES + "a 1 nan 2\n", "line 5"),
        ("just words\n", "does not hold"),
    ],
)
def test_vectors_of_the_wrong_shape_are_refused(text, message, saved):
    with pytest.raises(textsift.TextsiftError, match=message):
        read_vectors(str(saved("v.txt", text)), 10)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", "word\tentity\n" + columns()),
        ("a.conll", "# newdoc\n" + columns(" ")),
        ("a.conll", "# id 12\tdomain=en\n" + columns()),
        ("a.bio", re.sub(r"(.+)\t(.+)", r"\2\t\1", columns())),
        ("a.iob2", re.sub(r"(.+)", r"1\t\1\t-\tanna", columns())),
        (
            "a.csv",
            pd.DataFrame(RECORDS)
            .explode(["tokens", "tags"])
            .set_axis(["Word", "Tag"], axis=1)
            .to_csv(index_label="Sentence #"),
        ),
    ],
)
def test_headers_comments_and_other_orders_of_columns(name, text, saved):
    assert content(textsift.read(saved(name, text))) == (TOKENS, TAGS)


def test_two_lines_run_together_are_not_a_token_with_spaces(saved):
    with pytest.raises(textsift.TextsiftError, match="line 1: expected 2"):
        textsift.read(saved("a.conll", columns(" ").replace("\n", " ", 1)))


def test_whole_texts_are_not_taken_for_tokens(saved):
    rows = (
        f"{'好吃' * (3 + at % 9)}{at}\t{'BI'[at % 2]}\n" + "\n" * (at % 30 == 0)
        for at in range(200)
    )
    assert textsift.read(saved("a.tsv", "text\tlabel\n" + "".join(rows))).task == "binary"
    records = [
        {"text": "a b", "tokens": ["a", "b"], "input_ids": [1, 2], "label": name} for name in "xy"
    ]
    assert textsift.read(records).task == "binary"
    with pytest.raises(textsift.TextsiftError, match="--label"):
        textsift.read([{**record, "tags": ["O", "O"]} for record in records])
    texts = saved("b.tsv", "id\ttext\nr1\tthe can\nr2\tin New York\n")
    assert textsift.predict(tagger(), texts)["tokens"].list.len().to_list() == [2, 3]


def test_a_mistyped_tag_leaves_entities_as_entities():
    tokens, tags = sentences(100, entities=True)
    assert textsift.train([*tokens, ["a"]], [*tags, ["o"]]).metrics["entity_f1"] > 0.9


@pytest.mark.parametrize("output", ["out.conll", "out.conllu"])
def test_evaluate_finds_the_column_that_has_the_models_tags(output, tmp_path, saved):
    source = saved("in.conll", "in ADP\nOslo PROPN\n\nthe DET\ncan NOUN\n")
    textsift.predict(tagger(entities=True), source, output=tmp_path / output)
    assert textsift.evaluate(tagger(entities=True), tmp_path / output).metrics["entity_f1"] == 1
    with pytest.raises(textsift.TextsiftError, match="none of the model's tags"):
        textsift.evaluate(tagger(entities=True), source)
