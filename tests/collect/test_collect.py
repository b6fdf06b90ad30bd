import csv
import json
import logging
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import polars as pl
import pytest
import tenacity

from textsift import TextsiftError
from textsift.data.rotten_tomatoes import client, pace
from textsift.data.rotten_tomatoes.journal import open_journal


def rows(path="critics.csv"):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_command_writes_reviews_and_counts_unknown_films(cli, service, saved):
    saved("movies.dat", "id\ttitle\timdbID\n1\tToy story\t114709\n2\tLost\t999\n3\tJ\t113497\n")
    command = "collect", "rotten-tomatoes", "movies.dat", "--base-url", service.url
    run = cli(*command, "-o", "critics.csv")
    assert run.code == 0
    assert "Skipped 1 unknown film: '0000999'" in run.out
    assert list(rows()[0].items()) == [
        ("critic", "Critic 0"),
        ("fresh", "fresh"),
        ("imdb", "0114709"),
        ("publication", "Time Out"),
        ("quote", 'Film 9559, "très" bien\n0'),
        ("review_date", "2009-10-01"),
        ("rtid", "9559"),
        ("title", "Toy Story"),
    ]
    assert service.asked[:2] == [
        ("/v1.0/movie_alias.json", "imdb", "0114709"),
        ("/v1.0/movies/9559/reviews.json", "top_critic", "20", "1"),
    ]
    report = json.loads(cli(*command, "--json").out)
    assert [report[name] for name in ("reviews", "found", "unknown", "requests")] == [23, 2, 1, 0]


def test_help_loads_no_http_library():
    check = "import sys, textsift.cli.app; assert not {'httpx', 'tenacity'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("ids.txt", "tt0114709\n\n113497\n0114709\n"),
        ("ids.csv", "imdb\n114709\n113497\n"),
        ("films.csv", "title,IMDb\nToy Story,114709.0\nNone,\nJumanji,tt0113497\n"),
        ("films.jsonl", '{"imdbID": 114709}\n{"imdbID": 113497}\n'),
    ],
)
def test_lists_of_films_in_any_shape(collect, service, saved, name, content):
    result = collect(saved(name, content))
    assert (result.films, result.found, len(service.asked)) == (2, 2, 4)


def test_a_column_of_numbers_with_a_gap_is_a_list_of_films(collect):
    assert collect(pd.Series([114709, None, 113497])).found == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"movies": ["Toy Story"]}, "'toy story' where an IMDb id belongs"),
        ({"movies": {"title": ["Up"], "year": [2009]}}, "no column 'imdbID'.*'year'"),
        ({"movies": []}, "lists no films"),
        ({"limit": 0}, "--limit is 0"),
        ({"reviews": 2.5}, "--reviews is 2.5"),
        ({"base_url": "127.0.0.1/api"}, "--base-url is '127.0.0.1/api'"),
        ({"base_url": "http://127.0.0.1/?apikey=abc"}, "takes no query"),
        ({"output": "critics.txt"}, "End the name in"),
        ({"output": "absent/critics.csv"}, "folder does not exist"),
    ],
)
def test_mistakes_cost_no_request(collect, service, tmp_path, options, message):
    with pytest.raises(TextsiftError, match=message):
        collect(**options)
    assert not service.asked
    assert not list(tmp_path.iterdir())


def test_asking_for_more_fetches_only_the_difference(collect, service, caplog):
    assert collect(limit=1, reviews=5).reviews == 5
    assert collect(reviews=25).reviews == 28
    assert collect(reviews=1000).reviews == 48
    assert len(service.asked) == len(set(service.asked)) == 9
    assert collect(limit=1).requests == 0
    assert "Left out 2 films of earlier runs" in caplog.text


def test_shifted_pages_and_a_wrong_total_repeat_no_review(collect, service):
    service.faults[3] = 200, {"total": 900, "reviews": service.reviews["9559"][19:39]}
    service.faults[4] = service.faults[3]
    assert collect([114709], reviews=1000).requests == 4
    assert [row["critic"] for row in rows()] == [f"Critic {number}" for number in range(39)]


def test_odd_cells_are_written_safely(collect, service):
    service.reviews["9559"] = [{"critic": None, "quote": "=1+1 \ud83d"}]
    collect([114709])
    assert (rows()[0]["critic"], rows()[0]["quote"]) == ("", "'=1+1 ?")
    collect([114709], output="critics.parquet")
    assert pl.read_parquet("critics.parquet")["imdb"].to_list() == ["0114709"]


@pytest.mark.parametrize(("request_number", "body"), [(1, {"error": "No film"}), (2, "Not Found")])
def test_a_404_for_a_film_is_an_unknown_film(collect, service, request_number, body):
    service.faults[request_number] = 404, body
    assert collect([114709]).unknown_ids == ["0114709"]
    assert collect([114709]).requests == 0


def test_other_files_are_never_lost(collect, saved):
    with pytest.raises(TextsiftError, match="it is an input"):
        collect(saved("ids.csv", "imdb\n114709\n"), output="ids.csv")
    with pytest.raises(TextsiftError, match="would be lost"):
        collect(output=saved("mine.csv", "notes"))
    collect()
    edited = saved("critics.csv", "edited")
    with pytest.raises(TextsiftError, match="would be lost"):
        collect()
    assert (edited.read_text(), Path("mine.csv").read_text()) == ("edited", "notes")
    edited.unlink()
    assert (collect().requests, len(rows())) == (0, 23)


def test_a_foreign_or_busy_progress_file_is_left_alone(collect, saved):
    notes = saved("a.csv.progress", "my own notes\n" * 20)
    with closing(sqlite3.connect("b.csv.progress")) as other:
        other.execute("CREATE TABLE mine (a)")
    for output in ("a.csv", "b.csv"):
        with pytest.raises(TextsiftError, match="Cannot keep progress"):
            collect(output=output)
    assert notes.read_text() == "my own notes\n" * 20
    collect()
    with open_journal(Path("critics.csv.progress")), pytest.raises(TextsiftError, match="Another"):
        collect()


def test_a_wrong_address_leaves_no_film_marked_unknown(collect, service):
    service.faults[1] = 404, {"error": "No such route"}
    assert collect([114709], base_url=f"{service.url}/wrong").unknown == 1
    assert collect([114709]).found == 1


@pytest.mark.parametrize(
    "fault",
    [
        lambda path: None,
        (503, "<h1>Service Unavailable</h1>"),
        (500, {"error": "Could not find the database"}),
        (429, ""),
        (403, "<h1>Developer Over Qps</h1>"),
        (403, {"error": "Account Over Queries Per Second Limit"}),
        (403, {"error": "Rate limit exceeded"}),
    ],
)
def test_passing_faults_are_retried(collect, service, fault):
    service.faults = {1: fault, 3: fault, 4: fault}
    result = collect([114709])
    assert (result.reviews, result.requests, result.stopped) == (20, 5, None)


def test_retries_back_off_and_obey_retry_after(collect, service, monkeypatch):
    waits = []
    monkeypatch.setattr(client, "_BACK_OFF", tenacity.wait_exponential())
    monkeypatch.setattr(time, "sleep", waits.append)
    service.always, service.faults[2] = (502, "Bad Gateway"), (429, "", ("Retry-After", 7))
    with pytest.raises(TextsiftError, match="in 6 tries: the answer was 502 'Bad Gateway'"):
        collect()
    assert waits == [1, 7, 4, 8, 16]


@pytest.mark.parametrize(
    "fault",
    [
        (403, "<h1>Developer Over Rate</h1>"),
        (403, {"error": "Account Over Rate Limit"}),
        (200, {"error": "Daily limit exceeded"}),
        (429, "", ("Retry-After", 7200)),
    ],
)
def test_the_daily_limit_stops_cleanly_in_the_middle_of_a_film(collect, service, caplog, fault):
    service.faults[3] = fault
    result = collect(reviews=50)
    assert result.stopped
    assert (result.requests, result.remaining, len(rows())) == (3, 4, 20)
    assert "again later to resume" in caplog.text
    assert (collect(reviews=50).requests, len(rows())) == (7, 48)


def test_the_days_requests_are_counted_across_runs(collect, service, monkeypatch):
    monkeypatch.setattr(pace, "PER_DAY", 5)
    collect(limit=1)
    assert "daily limit" in collect().stopped
    assert (collect().requests, len(service.asked)) == (0, 5)
    tomorrow = time.time() + 86_401
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert collect().remaining == 0


def test_no_second_has_six_requests_even_across_runs(collect, service, monkeypatch):
    monkeypatch.setattr(pace, "sleep", time.sleep)
    collect(limit=1)
    collect(range(1, 7))
    times = service.times
    assert min(late - early for early, late in zip(times, times[5:], strict=False)) >= 1


@pytest.mark.parametrize(
    ("number", "fault", "message"),
    [
        (3, (403, {"error": "Account Inactive"}), "refused the key.*ROTTEN_TOMATOES_API_KEY"),
        (3, (403, "<h1>Developer Inactive</h1>"), "refused the key"),
        (3, (200, {"error": "Account Inactive"}), "refused the key"),
        (3, (200, "<html>Sign in</html>"), "film 0113497 is 200 'Sign in'"),
        (3, (200, [1]), "where a JSON object belongs"),
        (3, (200, {"title": "Jumanji"}), "lacks the film's 'id'"),
        (3, (404, "Not Found"), "Check that --base-url"),
        (4, (200, {"total": 1, "reviews": ["Good"]}), "no list of 'reviews'"),
        (4, (200, {"reviews": []}), "no count in 'total'"),
        (4, (200, {"total": 1, "reviews": [{"quote": {}}]}), "no text in 'quote'"),
    ],
)
def test_lasting_faults_are_errors_that_lose_nothing(collect, service, number, fault, message):
    service.faults[number] = fault
    with pytest.raises(TextsiftError, match=message):
        collect([114709, 113497])
    assert (len(service.asked), len(rows())) == (number, 20)
    assert (collect([114709, 113497]).reviews, len(service.asked)) == (23, 5)


def test_a_missing_key_names_its_variable(collect, monkeypatch):
    monkeypatch.delenv("ROTTEN_TOMATOES_API_KEY")
    with pytest.raises(TextsiftError, match="ROTTEN_TOMATOES_API_KEY"):
        collect()


@pytest.mark.parametrize("status", [None, 200, 302, 403, 500])
def test_the_key_shows_nowhere_though_the_server_repeats_it(collect, service, caplog, status):
    caplog.set_level(logging.DEBUG)
    service.films["0114709"]["title"] = service.key
    service.faults = {1: None, 2: None}
    service.always = lambda path: (
        status and (status, f"{path} {unquote(path)}", ("Location", f"/moved{path}"))
    )
    with pytest.raises(TextsiftError) as raised:
        collect()
    shown, error = [caplog.text], raised.value
    while error:
        assert not hasattr(error, "request")
        shown.append(repr(error))
        error = error.__cause__ or error.__context__
    shown += [path.read_text("latin-1") for path in Path().iterdir()]
    assert "apikey=[key]" in caplog.text
    assert "s3cret" not in "".join(shown)
    assert not any(path.startswith("/moved") for path, *_ in service.asked)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_process_resumes_where_it_was(collect, service, spawn, saved, stop):
    movies = saved("ids.txt", "114709\n")
    waiting = threading.Event()
    stopped = threading.Event()

    def hang(path):
        waiting.set()
        stopped.wait(30)

    service.faults[3] = hang
    process = spawn(
        *("collect", "rotten-tomatoes", movies, "--reviews", 50, "--base-url", service.url),
        # A shell's background jobs inherit an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert waiting.wait(30)
    process.send_signal(stop)
    _, errors = process.communicate(timeout=30)
    stopped.set()
    if stop == signal.SIGINT:
        assert (process.returncode, len(rows())) == (130, 20)
        assert b"again to resume" in errors
    assert collect(movies, reviews=50).requests == 2
    assert [row["critic"] for row in rows()] == [f"Critic {number}" for number in range(45)]
