import http.client
import shutil

import pytest

from khromix_exp.errors import KhromixError
from khromix_exp.web.review.server import ReviewServer
from tests.review.reviewing import flagged_session, queue_for, said, serving

JSON = {"Content-Type": "application/json"}
DECISION = said().model_dump_json()


@pytest.fixture
def session(tmp_path):
    return flagged_session(tmp_path, spoken=False)


@pytest.fixture
def server(session):
    with serving(queue_for(session)) as server:
        yield server


def ask(server, route, body=None, headers=JSON, secret=None):
    connection = http.client.HTTPConnection(*server.server_address)
    path = f"/{secret or server.secret}/{route}"
    connection.request("GET" if body is None else "POST", path, body, headers)
    with connection.getresponse() as reply:
        return reply.status, reply.read().decode()


def test_it_listens_on_loopback_and_saves_a_good_request(server, session):
    assert server.server_address[0] == "127.0.0.1"
    assert ask(server, "decide/0", DECISION)[0] == 200
    assert (session / "review.csv").exists()


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "elsewhere.invalid"},
        {"Origin": "http://elsewhere.invalid"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_are_refused(server, session, header):
    assert ask(server, "sound/0", headers=header)[0] == 403
    assert ask(server, "decide/0", DECISION, JSON | header)[0] == 403
    assert not (session / "review.csv").exists()


def test_the_secret_is_needed(server):
    assert ask(server, "state", secret="guess")[0] == 403


@pytest.mark.parametrize(
    "route",
    ["trials.csv", "../session.json", "../server.py", "sound/24", "sound/-1", "sound/", "undo"],
)
def test_nothing_else_is_served(server, route):
    assert ask(server, route)[0] == 404


@pytest.mark.parametrize("way_out", ["cell", "link"])
def test_a_recording_outside_the_session_is_not_read(session, tmp_path, way_out):
    own, outside = session / "audio" / "trial-0015.flac", tmp_path / "other.flac"
    shutil.move(own, outside)
    if way_out == "link":
        own.symlink_to(outside)
    else:
        table = session / "trials.csv"
        table.write_text(table.read_text().replace("audio/trial-0015.flac", "../../other.flac"))
    with serving(queue_for(session)) as server:
        status, message = ask(server, "sound/0")
        assert status == 400 and "cannot be played" in message and "other" not in message
        assert ask(server, "sound/1")[0] == 200


@pytest.mark.parametrize(
    ("body", "headers", "message"),
    [
        ("{", JSON, "Invalid JSON"),
        (DECISION, {"Content-Type": "text/plain"}, "application/json"),
        (DECISION.replace("600.0", "NaN"), JSON, "rt_ms is nan"),
        (DECISION.replace('"ok"', '"fine"'), JSON, "status is 'fine'"),
        (said("gren").model_dump_json(), JSON, "none of this session's words"),
        (said("", status="rejected").model_dump_json(), JSON, "have an onset"),
        (said("", status="fault").model_dump_json(), JSON, "cannot be fault"),
        ("", JSON | {"Content-Length": "5000"}, "at most"),
    ],
)
def test_a_bad_decision_is_explained_and_not_saved(server, session, body, headers, message):
    status, text = ask(server, "decide/0", body, headers)
    assert status == 400 and message in text
    assert not (session / "review.csv").exists()


def test_a_taken_port_is_explained(server):
    with pytest.raises(KhromixError, match="Cannot use --port"):
        ReviewServer(server.queue, server.server_address[1])
