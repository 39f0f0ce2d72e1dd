import re

from tinyrel.models.benchmark.report import Section, write_report
from tinyrel.models.benchmark.summary import Score, ScoreTable


def test_many_rows_get_distinct_colours_and_error_bars_stay_on_the_chart(tmp_path):
    rows = {f"system {number}": [Score(number / 23, ci95=0.3)] for number in range(24)}
    section = Section("Accuracy", tables=[ScoreTable("5-shot", ["D-D"], rows)])
    write_report(tmp_path / "report.html", "Many", [section])
    page = (tmp_path / "report.html").read_text("utf-8")
    assert len(set(re.findall(r'<rect [^>]*fill="([^"]+)"', page))) == 24
    bars = re.findall(r'd="M[\d.]+ ([\d.]+)V([\d.]+)"', page)
    heights = [float(end) for bar in bars for end in bar]
    assert (len(bars), min(heights), max(heights)) == (24, 10, 210)
