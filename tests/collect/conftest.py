import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
import tenacity

import textsift
from textsift.data.rotten_tomatoes import client, pace

KEY = "s3cret+key/0123456789"
UNKNOWN = {"error": "Could not find a movie with the specified id"}


def _review(rtid, number):
    return {
        "critic": f"Critic {number}",
        "date": f"2009-10-{number % 28 + 1:02}",
        "freshness": "rotten" if number % 3 else "fresh",
        "publication": "Time Out",
        "quote": f'Film {rtid}, "très" bien\n{number}',
    }


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        service, url = self.server, urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        key = query.pop("apikey", None)
        service.asked.append((url.path, *query.values()))
        service.times.append(time.monotonic())
        fault = service.faults.get(len(service.asked), service.always)
        answer = fault(self.path) if callable(fault) else fault or service.answer(url, query, key)
        if answer is None:
            return
        status, body, *headers = answer
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for header in (("Content-Length", len(content)), *headers):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class Service(HTTPServer):
    """Follows the protocol, except for `faults`: answers by the number of the request, from 1.

    A fault is a status, a body and headers, or a function that gives them or else hangs up.
    """

    key = KEY

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1.0"
        self.asked, self.times, self.faults, self.always = [], [], {}, None
        self.films = {
            "0114709": {"id": 9559, "title": "Toy Story"},
            "0113497": {"id": "12436", "title": "Jumanji"},
            "0000417": {"id": 7, "title": "A Trip to the Moon"},
        }
        self.reviews = {
            rtid: [_review(rtid, number) for number in range(total)]
            for rtid, total in {"9559": 45, "12436": 3, "7": 0}.items()
        }

    def answer(self, url, query, key):
        if key != KEY:
            return 403, "<h1>Developer Inactive</h1>"
        match url.path.split("/")[1:]:
            case ["v1.0", "movie_alias.json"] if query["type"] == "imdb":
                return 200, self.films.get(query["id"], UNKNOWN)
            case ["v1.0", "movies", rtid, "reviews.json"] if query["review_type"] == "top_critic":
                size = int(query["page_limit"])
                page = int(query["page"])
                every = self.reviews[rtid]
                return 200, {"total": len(every), "reviews": every[(page - 1) * size :][:size]}
        return 404, "<h1>Not Found</h1>"


@pytest.fixture
def service(monkeypatch):
    """With the waits taken out, so that only the tests of timing take time."""
    monkeypatch.setenv("ROTTEN_TOMATOES_API_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(client, "_BACK_OFF", tenacity.wait_none())
    monkeypatch.setattr(pace, "sleep", lambda seconds: None)
    with Service() as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def collect(service, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(movies=(114709, 999, 113497, 417), **options):
        return textsift.collect("rotten-tomatoes", movies, **{"base_url": service.url, **options})

    return run
