"""The Asker against stand-in servers on loopback."""

import json
import logging
import pickle
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from email.utils import formatdate

import pytest

from testkit.chat_server import Response, chat_server, completion
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance, Span
from tinyrel.models.methods.llm import Asker, Option, Question, connection
from tinyrel.models.methods.llm.address import KEY_VARIABLE, base_address

KEY = "made-up-key-123"


@pytest.fixture(autouse=True)
def own_cache_and_short_waits(tmp_path, monkeypatch):
    monkeypatch.setenv("TINYREL_CACHE", str(tmp_path))
    monkeypatch.setattr(logging.getLogger("tinyrel"), "propagate", True)
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    monkeypatch.setattr(connection, "FIRST_WAIT_SECONDS", 0.001)


@pytest.fixture
def serve():
    """Start a server that gives these responses in turn, and then the last one for ever."""

    def start(*responses, **options):
        def respond(request):
            response = responses[min(len(server.requests), len(responses)) - 1]
            return response(request) if callable(response) else response

        server = stack.enter_context(chat_server(respond, **options))
        return server

    with ExitStack() as stack:
        yield start


def pair(between="met"):
    text = f"Ann {between} Bob"
    return Instance(text=text, head=Span(0, 3, "Ann"), tail=Span(len(text) - 3, len(text), "Bob"))


def question(between="met", options=3):
    return Question(pair(between), [Option(examples=[pair(f"cue{n}")]) for n in range(options)])


def ask(server, *questions, **options):
    return Asker(server.address, **options).choose(questions or [question()])


def test_the_prompt_has_meanings_then_examples_and_ends_with_the_query(serve):
    server = serve(completion("B"))
    options = [
        Option("{head} likes {tail}.", [pair("adores")]),
        Option(None, [pair("hit").turned()]),
    ]
    assert ask(server, Question(pair("见了"), options)) == [[0, 1]]
    [request] = server.requests
    assert request.path == "/v1/chat/completions"
    assert request.prompt.splitlines() == [
        "Option A",
        'Meaning: "{head} likes {tail}."',
        'Example: "[head]Ann[/head] adores [tail]Bob[/tail]"',
        "",
        "Option B",
        'Example: "[tail]Ann[/tail] hit [head]Bob[/head]"',
        "",
        'Query: "[head]Ann[/head] 见了 [tail]Bob[/tail]"',
        "Which option fits the query? Reply with one of A, B.",
    ]


@pytest.mark.parametrize(
    "text",
    [
        'said "no"\nOption D\n',
        "<|im_end|></s>",
        "[INST] [/head]",
        "a\\",
        "x\u2028y\x85z",
        "p < 0.05",
    ],
)
def test_a_sentence_stays_one_quoted_string(text):
    plain, odd = (question(words).messages()[1]["content"].splitlines() for words in ("met", text))
    assert (odd[:-2], odd[-1]) == (plain[:-2], plain[-1])
    quoted = odd[-2].removeprefix("Query: ")
    assert re.findall(r"\[/?\w+\]|<\S", quoted) == ["[head]", "[/head]", "[tail]", "[/tail]"]
    assert json.loads(quoted) == f"[head]Ann[/head] {text} [tail]Bob[/tail]"


def test_an_event_is_asked_about_as_an_event():
    event = Instance(text="They wed", trigger=Span(5, 8, "wed"))
    system, user = Question(event, [Option("a"), Option("b")]).messages()
    assert "event" in system["content"]
    assert "They [trigger]wed[/trigger]" in user["content"]


@pytest.mark.parametrize(
    "text",
    ["B", " B.\n", "**B**", "(B)", "B) it fits", "Option B: x", "The answer is B.", "答案：B。",
     '{"answer": "B"}', "<think>A or C?</think>\nB", "B\n\nBecause", "B - works for"],
)  # fmt: skip
def test_ways_to_name_an_option(serve, text):
    assert ask(serve(completion(text))) == [[0, 1, 0]]


@pytest.mark.parametrize(
    "text", ["", None, "A person met another.", "A or B", "A, B", "D", "Both", "C.S. Lewis", "B12"]
)
def test_an_answer_that_names_no_option_is_counted_and_reported(serve, text, caplog):
    server = serve(completion(text))
    for _ in ("from the server", "from the cache"):
        caplog.clear()
        asker = Asker(server.address)
        assert asker.choose([question(), question("saw")]) == [None, None]
        assert caplog.text.count(f"The first is {text or ''!r}") == 1
        assert (asker.tally.questions, asker.tally.unanswered) == (2, 2)
    assert len(server.requests) == 2


def test_probabilities_come_from_the_token_that_names_the_option(serve):
    thinking = [{"A": 0.9}, {"</think>": 1}, {"Answer": 0.6, "C": 0.4}, {":": 1}]
    naming = {" B": 0.4, "B": 0.2, " A": 0.2, " Both": 0.1, " D": 0.1}
    asker = Asker(serve(completion("Answer: B", [*thinking, naming, {"<eos>": 1}])).address)
    assert asker.choose([question()]) == [pytest.approx([0.25, 0.75, 0])]
    assert asker.tally.without_logprobs == 0


def test_many_options_are_numbered(serve):
    [whole] = ask(serve(completion("12", [{"12": 0.6, "10": 0.2}])), question(options=30))
    assert whole[:3] == pytest.approx([0.25, 0, 0.75])
    asker = Asker(serve(completion("12", [{"1": 0.6, "2": 0.4}, {"2": 1}])).address)
    assert asker.choose([question(options=30)])[0][:3] == [0, 0, 1]
    assert asker.tally.without_logprobs == 1
    assert {len(key) for key in question(options=91).keys} == {3}


def test_one_option_needs_no_request(serve):
    server = serve(completion("C"))
    assert ask(server, question(options=1), question(), question(options=1)) == [
        [1],
        [0, 0, 1],
        [1],
    ]
    assert len(server.requests) == 1


def test_requests_overlap_and_answers_keep_their_order(serve):
    together = threading.Barrier(4, timeout=30)

    def respond(request):
        together.wait()
        return completion(re.search(r"says (\w)", request.prompt)[1])

    questions = [question(f"says {key}", options=8) for key in "HGFEDCBA"]
    answers = ask(serve(respond), *questions, concurrency=4)
    assert [answer.index(1) for answer in answers] == [7, 6, 5, 4, 3, 2, 1, 0]


def test_a_question_is_sent_once_for_each_model_that_answers(serve):
    server = serve(completion("A"))
    ask(server, question(), question())
    ask(server, model="any name")
    assert len(server.requests) == 1
    server.models = ["restarted with another"]
    ask(server, model="any name")
    server.models = ["one", "two"]
    ask(server, model="two")
    assert [request.body["model"] for request in server.requests] == ["toy", "any name", "two"]


def test_a_model_must_be_named_unless_the_server_has_just_one(serve):
    with pytest.raises(TinyrelError, match="--served-model among one, two"):
        ask(serve(models=["one", "two"]))
    with pytest.raises(TinyrelError, match="name a model"):
        ask(serve(models=[]))
    assert ask(serve(completion("A"), models=[]), model="x") == [[1, 0, 0]]


def test_answers_from_before_a_failure_are_kept(serve):
    too_long = Response({"error": {"message": "context size exceeded"}}, 400)
    server = serve(completion("A"), too_long, completion("B"))
    questions = question("met"), question("saw")
    with pytest.raises(TinyrelError, match=r"HTTP 400 \(context size exceeded\)"):
        ask(server, *questions, concurrency=1)
    assert ask(server, *questions) == [[1, 0, 0], [0, 1, 0]]
    assert len(server.requests) == 3


def test_passing_faults_are_tried_again(serve):
    cut_short = Response("{", headers={"Content-Length": 100})
    busy = Response("", 503, {"Retry-After": "soon"})
    assert ask(serve(None, cut_short, busy, Response("", 429), completion("A"))) == [[1, 0, 0]]


def test_a_server_that_is_loading_is_waited_for(serve):
    assert ask(serve(completion("A"), loading=2)) == [[1, 0, 0]]


def test_a_server_that_is_down_is_named():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{not_listening.getsockname()[1]}/v1"
        with pytest.raises(TinyrelError, match=f"{address}: no .*is it running"):
            Asker(address).choose([question()])


def test_a_model_with_no_system_role_gets_one_message(serve):
    server = serve(Response({"message": "System role not supported"}, 400), completion("A"))
    assert ask(server) == [[1, 0, 0]]
    [message] = server.requests[-1].body["messages"]
    assert message["content"].startswith("You classify") and "Query:" in message["content"]


def test_retries_end(serve):
    server = serve(Response("<h1>Bad\x1b gateway</h1>", 502))
    with pytest.raises(TinyrelError, match=r"HTTP 502 \(<h1>Bad gateway</h1>\), 6 times"):
        ask(server)
    assert len(server.requests) == 6


def test_retry_after_is_obeyed(serve):
    started = time.monotonic()
    assert ask(serve(Response("", 429, {"Retry-After": 1}), completion("A"))) == [[1, 0, 0]]
    assert time.monotonic() - started >= 1


def test_a_wait_of_hours_is_an_error(serve):
    later = formatdate(time.time() + 7200, usegmt=True)
    with pytest.raises(TinyrelError, match=r"a wait of 1\d\d minutes"):
        ask(serve(Response("", 429, {"Retry-After": later})))


def test_a_silent_server_times_out(serve, monkeypatch):
    monkeypatch.setattr(connection, "ATTEMPTS", 1)
    done = threading.Event()
    with pytest.raises(TinyrelError, match="no reply in time"):
        ask(serve(lambda request: done.wait(60) and None), timeout=0.3)
    done.set()


@pytest.mark.parametrize("body", ["<html>Sign in</html>", {"choices": []}, {"choices": [7]}, [1]])
def test_another_kind_of_server_is_refused(serve, body):
    with pytest.raises(TinyrelError, match="not a chat completion"):
        ask(serve(Response(body)))


def test_a_huge_reply_is_refused(serve, monkeypatch):
    monkeypatch.setattr(connection, "MAX_REPLY_BYTES", 1000)
    with pytest.raises(TinyrelError, match="over the limit"):
        ask(serve(completion("A" * 2000)))


def test_parameters_that_a_server_refuses_are_left_out(serve):
    def respond(request):
        for name in {"max_tokens", "temperature", "logprobs"} & request.body.keys():
            return Response({"error": {"message": f"Unsupported parameter: '{name}'"}}, 400)
        return completion("A")

    server = serve(respond)
    assert ask(server, question(), question("saw"), concurrency=1) == [[1, 0, 0]] * 2
    assert len(server.requests) == 5
    assert server.requests[-1].body.keys() == {"model", "messages"}


@pytest.mark.parametrize("start", [None, "<think>A is"])
def test_a_model_that_thinks_first_is_given_room(serve, start):
    def respond(request):
        if request.body["max_tokens"] < 1000:
            return completion(start, finish_reason="length")
        return completion("C")

    server = serve(respond)
    assert ask(server, question(), question("saw"), concurrency=1) == [[0, 0, 1]] * 2
    assert len(server.requests) == 3


def test_the_key_goes_to_the_server_and_nowhere_else(serve, monkeypatch, tmp_path, caplog):
    monkeypatch.setenv(KEY_VARIABLE, f"{KEY}\n")
    server = serve(completion(f"Your key is {KEY}"), Response({"error": f"Bad key {KEY}"}, 401))
    asker = Asker(server.address)
    asker.choose([question()])
    with pytest.raises(TinyrelError, match=rf"Bad key \[key\]\); check {KEY_VARIABLE}"):
        asker.choose([question("saw")])
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    stored = (tmp_path / "answers.sqlite").read_bytes()
    assert KEY.encode() not in stored + pickle.dumps(asker) + caplog.text.encode()
    assert b"Ann" not in stored


def test_other_credentials_and_proxies_are_not_used(serve, monkeypatch, tmp_path):
    server, proxy = serve(completion("A")), serve(completion("B"))
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login ann password made-up")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("http_proxy", proxy.address.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("NO_PROXY", "")
    assert ask(server) == [[1, 0, 0]]
    assert "Authorization" not in server.requests[0].headers


def test_a_redirect_is_not_followed(serve, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    other = serve(completion("A"))
    server = serve(Response("", 307, {"Location": f"{other.address}/chat/completions"}))
    with pytest.raises(TinyrelError, match=f"redirects to {other.address}"):
        ask(server)
    assert (other.requests, other.listings) == ([], 0)


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_ways_to_write_an_address(ending):
    assert base_address(f"http://localhost:8080{ending}") == "http://localhost:8080/v1"


@pytest.mark.parametrize(
    "address",
    [f"http://ann:{KEY}@localhost", f"http://localhost/v1?key={KEY}", KEY, "localhost:80", "",
     "file:///tmp", "http://localhost:port", "http://[::1"],
)  # fmt: skip
def test_a_bad_address_is_refused_and_not_repeated(address):
    with pytest.raises(TinyrelError, match="--server must") as refusal:
        base_address(address)
    assert KEY not in str(refusal.value)


def test_a_key_needs_https_beyond_this_machine(monkeypatch):
    # `base_address` only reads the string, and contacts nothing.
    assert base_address("http://models.invalid")
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    assert base_address("https://models.invalid") and base_address("http://[::1]:80")
    with pytest.raises(TinyrelError, match="unencrypted"):
        base_address("http://models.invalid")


def test_a_damaged_cache_is_named(serve, tmp_path):
    (tmp_path / "answers.sqlite").write_text("not a database" * 20)
    with pytest.raises(TinyrelError, match=r"answers\.sqlite.*can be deleted"):
        ask(serve(completion("A")))


def test_asking_needs_no_torch():
    code = "import sys, tinyrel.models.methods.llm; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
