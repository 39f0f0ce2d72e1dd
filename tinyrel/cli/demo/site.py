"""A small health site, made from labelled sentences and served on loopback."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from tinyrel.instance import Instance
from tinyrel.schema import Schema

_ARTICLES = 24


def build_pages(instances: Sequence[Instance], schema: Schema) -> dict[str, str]:
    """By path: articles that hold the sentences, a list of names for each type, and an index."""
    bodies = {}
    sentences = list(dict.fromkeys(instance.text for instance in instances))
    for number in range(_ARTICLES):
        paragraphs = "".join(f"<p>{escape(text)}</p>" for text in sentences[number::_ARTICLES])
        bodies[f"/articles/{number + 1}.html"] = f"<article>{paragraphs}</article>"
    mentions = [span for instance in instances for span in instance.spans.values()]
    for kind in schema.types:
        names = sorted({span.text for span in mentions if span.type == kind})
        items = "".join(f"<li>{escape(name)}</li>" for name in names)
        bodies[f"/names/{kind}.html"] = f"<ul>{items}</ul>"
    bodies["/"] = "".join(f'<a href="{path}">{path}</a> ' for path in bodies)
    head = '<!doctype html><meta charset="utf-8"><title>tinyrel 演示站点</title>'
    return {path: f'{head}<nav><a href="/">首页</a></nav>{body}' for path, body in bodies.items()}


def profile(url: str, schema: Schema) -> str:
    """The crawler's profile of the site, in TOML."""
    names = "".join(
        f'\n[[names]]\nurl = "/names/{kind}"\ntype = "{kind}"\nselect = "li"\n'
        for kind in schema.types
    )
    return f'start = ["{url}"]\n\n[[pages]]\nurl = "/articles/"\nbody = "article"\n{names}'


@contextmanager
def serving(pages: dict[str, str]) -> Iterator[str]:
    """Serve the pages for the length of the block, and yield the site's address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200 if self.path in pages else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(pages.get(self.path, "").encode())

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
