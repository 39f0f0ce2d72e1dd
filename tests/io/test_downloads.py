import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tinyrel.errors import TinyrelError
from tinyrel.io import downloads
from tinyrel.io.downloads import Pin, fetch

CONTENT = b"hello\n"
PIN = Pin("owner/repo", "abc", "data/file.txt", "ce013625030ba8dba906f756967f9e9ca394464a")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, body = self.server.answer
        self.send_response(status)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.answer = [], (200, CONTENT)
        monkeypatch.setattr(downloads, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("TINYREL_CACHE", str(tmp_path / "cache"))
        monkeypatch.delenv("TINYREL_MIRROR", raising=False)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_file_is_downloaded_once_and_again_if_the_copy_is_damaged(server):
    assert fetch(PIN).read_bytes() == fetch(PIN).read_bytes() == CONTENT
    assert server.asked == ["/owner/repo/abc/data/file.txt"]
    fetch(PIN).write_bytes(b"damaged")
    assert fetch(PIN).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("answer", "cause"),
    [((200, b"hel"), "cut off"), ((200, b"HELLO\n"), "checksum"), ((404, CONTENT), "404")],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, answer, cause):
    server.answer = answer
    with pytest.raises(TinyrelError, match=cause):
        fetch(PIN)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_with_no_connection_the_error_names_the_ways_out(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(TinyrelError, match=f"{PIN.url}.*no connection.*TINYREL_MIRROR.*sample"):
        fetch(PIN)


def test_a_mirror_is_checked_and_replaces_the_network(server, tmp_path, monkeypatch):
    monkeypatch.setenv("TINYREL_MIRROR", str(tmp_path))
    with pytest.raises(TinyrelError, match=f"not in the mirror.*{PIN.url}"):
        fetch(PIN)
    (copy := tmp_path / "owner/repo/data/file.txt").parent.mkdir(parents=True)
    copy.write_bytes(b"other")
    with pytest.raises(TinyrelError, match="checksum"):
        fetch(PIN)
    copy.write_bytes(CONTENT)
    assert (fetch(PIN), server.asked) == (copy, [])
