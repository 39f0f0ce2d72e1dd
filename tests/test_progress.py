import logging

from tinyrel.runtime import progress


def test_a_bar_shows_only_once_logging_is_on(monkeypatch, capsys, caplog):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_console", progress._console.__wrapped__)
    for level, is_shown in ((logging.WARNING, False), (logging.INFO, True)):
        with caplog.at_level(level, "tinyrel"):
            assert list(progress.tracked("Counting", [1, 2])) == [1, 2]
        assert ("Counting" in capsys.readouterr().err) == is_shown
