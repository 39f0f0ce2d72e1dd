import csv
import tracemalloc
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook

from tinyrel.errors import TinyrelError
from tinyrel.io.tables import read_rows, read_table, write_table

COLUMNS = ("id", "text", "label")
ROWS = [{"id": "001", "text": "贫血，多吃菠菜", "label": "NA"}]


def rows_of(path, **options):
    return [row for _, row in read_table(path, COLUMNS, **options)]


def save_workbook(path, **sheets):
    book = Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize(
    "content",
    [
        "id,text,label\n001,贫血，多吃菠菜,NA\n",
        "sep=;\r\nID;Text; LABEL \r\n;;\r\n001;贫血，多吃菠菜; NA\r\n\r\n",
        "第一批, 三月\n\n关系\t备注\t句子\t编号\nNA\t好\t贫血，多吃菠菜\t001",
        'id, text, label\n001, "贫血，多吃菠菜", NA',
        '"id","text","label",\r"001","贫血，多吃菠菜","NA",\r',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content, encoding):
    (path := tmp_path / "table.csv").write_bytes(content.encode(encoding))
    assert rows_of(path) == ROWS


def test_a_workbook_reads_as_it_shows(tmp_path):
    rows = [["标题"], [], ["编号", "句子", "关系"], [1, "贫血，多吃菠菜", "NA", "旁注"]]
    book = save_workbook(path := tmp_path / "table.xlsx", notes=[["说明"]], data=rows)
    book["data"]["A4"].number_format = "000"
    book.save(path)
    assert list(read_table(path, COLUMNS)) == [(4, ROWS[0])]


def test_a_remark_far_to_the_right_does_not_widen_every_row(tmp_path):
    book = save_workbook(path := tmp_path / "table.xlsx", data=[COLUMNS, ["1", "a"]])
    book["data"]["XFD1"] = "checked"
    book.save(path)
    assert list(read_rows(path))[1] == (2, ["1", "a"])
    assert rows_of(path) == [{"id": "1", "text": "a", "label": ""}]


@pytest.mark.parametrize("value", [None, "checked"])
def test_a_wide_sparse_sheet_takes_the_memory_of_its_cells(tmp_path, value):
    book = save_workbook(path := tmp_path / "table.xlsx", data=[COLUMNS, *[["1", "a", "b"]] * 300])
    for line in range(2, 302):
        book["data"].cell(line, 16_000 + line, value).number_format = "0.0"
    book.save(path)
    tracemalloc.start()
    try:
        assert len(rows_of(path)) == 300
        assert tracemalloc.get_traced_memory()[1] < 5_000_000  # Full rows would take 39 MB.
    finally:
        tracemalloc.stop()


def test_a_long_cell_needs_no_change_to_the_csv_module(tmp_path):
    (path := tmp_path / "table.csv").write_text(f"id,text,label\n1,{'贫' * 200_000},a\n", "utf-8")
    assert len(rows_of(path)[0]["text"]) == 200_000
    assert csv.field_size_limit() < 200_000


def test_two_sheets_with_tables_are_refused(tmp_path):
    rows = [COLUMNS, ["1", "a", "b"]]
    save_workbook(path := tmp_path / "table.xlsx", March=rows, April=rows)
    with pytest.raises(TinyrelError, match="March, April"):
        rows_of(path)


def test_aliases_optional_columns_and_line_numbers(tmp_path):
    (path := tmp_path / "votes.csv").write_text('Who,text\nann,"two\nlines"\nbo,x\n')
    rows = read_table(path, ["annotator"], ["id"], aliases={"annotator": ["who"]})
    assert list(rows) == [(2, {"annotator": "ann", "id": ""}), (4, {"annotator": "bo", "id": ""})]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"id,text\n1,a\n", "line 1: found no column 'label'"),
        (b"", "needs a header row"),
        (b"id,text,label,Label\n", "'label' twice"),
        (b"id,text,label\n1,a,b,c\n", "line 2: this row has 4 cells"),
        (b'id,text,label\n1,a,b\n2,"a,b\n3,a,b\n', "line 3: .*badly quoted"),
        ("id,text,label\n1,Лиса в лесу,a\n".encode("cp1251"), "--encoding"),
        (b"\xd0\xcf\x11\xe0", "save it as xlsx"),
        (b"PK\x03\x04 cut off", "not a readable xlsx"),
    ],
)
def test_bad_tables_name_the_cause(tmp_path, content, message):
    (path := tmp_path / "table.csv").write_bytes(content)
    with pytest.raises(TinyrelError, match=message):
        rows_of(path)


def test_quotes_in_a_script_s_tsv_are_text(tmp_path):
    (path := tmp_path / "table.tsv").write_text('id\ttext\tlabel\n1\t"Go" he said\tNA\n')
    assert rows_of(path)[0]["text"] == '"Go" he said'


def test_a_list_of_names_keeps_its_commas(tmp_path):
    (path := tmp_path / "names.txt").write_text("钙\n\n1,25-二羟维生素D\n铁\n", "utf-8")
    assert list(read_rows(path)) == [(1, ["钙"]), (3, ["1,25-二羟维生素D"]), (4, ["铁"])]
    path.write_text("钙;12\n铁;3\n", "gbk")
    assert list(read_rows(path)) == [(1, ["钙", "12"]), (2, ["铁", "3"])]


def test_text_never_becomes_a_formula(tmp_path):
    write_table(tmp_path / "out.csv", ["a", "b", "c"], [["=1+1", "@SUM(A1)", -2]])
    assert (tmp_path / "out.csv").read_text("utf-8-sig").split()[1] == "'=1+1,'@SUM(A1),-2"
    write_table(tmp_path / "out.xlsx", ["a"], [["=1+1"]])
    cell = load_workbook(tmp_path / "out.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


PIECES = [*"='+-@\t\r\n\",; \x0b贫𠮷😀", "_x000D_", "_x000D", "NA", "001", "#N/A"]
CELLS = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
@given(rows=st.lists(st.tuples(st.just("1"), CELLS, CELLS), max_size=4))
def test_a_written_table_reads_back_equal(tmp_path_factory, suffix, rows):
    path = tmp_path_factory.getbasetemp() / f"written.{suffix}"
    write_table(path, COLUMNS, rows)
    assert [tuple(row.values()) for row in rows_of(path, verbatim=COLUMNS)] == rows


def test_the_same_rows_give_the_same_workbook_and_leave_no_copy(tmp_path):
    for _ in range(2):
        write_table(path := tmp_path / "out.xlsx", ["a"], [["b"]])
    assert list(tmp_path.iterdir()) == [path]
    with zipfile.ZipFile(path) as archive:
        years = {part.date_time[0] for part in archive.infolist()}
    properties = load_workbook(path).properties
    assert years == {properties.created.year, properties.modified.year} == {1980}
