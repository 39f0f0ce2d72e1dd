"""Dictionaries as people save them: word lists, and tables with or without a header."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tinyrel.crawlers.align.aliases import ALIAS_HEADER, MAIN_NAME_HEADER, is_given, split_aliases
from tinyrel.crawlers.align.folding import fold_cells
from tinyrel.crawlers.align.word_lists import split_word_list
from tinyrel.errors import input_error
from tinyrel.io.tables import Row, read_rows
from tinyrel.runtime.progress import warn

_HEADER_WITHIN = 10
_NAME_HEADERS = frozenset("name term word entity 名称 名字 词 词语 词条 术语 实体 实体名称".split())  # noqa: SIM905
_TRIGGER_HEADERS = frozenset(["trigger", "triggers", "trigger word", "trigger_word", "触发词"])
_TYPE_HEADERS = frozenset(["type", "category", "entity type", "类型", "类别", "实体类型"])
_LONGER_NAME_HEADER = re.compile(r"(?!type|category|类型|类别|分类).+(?:[ _]name|[ _]term|名称)")
_CODE_HEADER = re.compile(
    r"(?:.+[ _-])?(?:id|code)|no\.?|index|cui|icd.*|.*(?:编号|编码|代码|序号)"
)

_NEARLY_ALL = 0.8
_HAS_A_DIGIT = re.compile(r"[!-~]*\d[!-~†]*")
# A gene's name such as TP53 has a digit too, but more letters and fewer digits than a code has.
_CODE = re.compile(r"[a-z]?\d\S*|(?:\D*\d){3}\S*")


class Entry(NamedTuple):
    place: int | str | None
    name: str
    type: str
    """Folded, and "" if the row has none."""
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True)
class DictionaryFile:
    path: Path
    type: str | None = None

    @classmethod
    def parse(cls, given: str | Path) -> "DictionaryFile":
        """From `TYPE=FILE` or `FILE`."""
        kind, equals, path = str(given).partition("=")
        if not equals or Path(given).exists():
            return cls(Path(given))
        return cls(Path(path).expanduser(), kind)

    @property
    def source(self) -> str:
        return str(self.path)

    def entries(self, types: Mapping[str, str], *, of_triggers: bool = False) -> list[Entry]:
        """Each row's names and type. `types` maps each folded way to write a type to that type."""

        def has_types(sheet: list[Row]) -> bool:
            return _layout(_table(sheet), types, of_triggers).types is not None

        rows = _table(read_rows(self.path, has_types))
        layout = _layout(rows, types, of_triggers)
        body = [rows[number] for number in layout.body]
        names = _column(body, layout.names)
        [list_type] = fold_cells([self.type or self.path.name.split(".")[0]])
        default = list_type if list_type in types else ""
        kinds = [default] * len(body)
        if layout.types is not None:
            kinds = [kind.rstrip(".。") for kind in fold_cells(_column(body, layout.types))]
        elif not layout.has_header:
            # In a row that has further cells, the name's cell is the name and nothing else.
            alone = [n for n, (_, cells) in enumerate(body) if not "".join(cells[1:]).strip()]
            split = split_word_list(self.path, [names[n] for n in alone], types)
            for n, (name, tag) in zip(alone, split, strict=True):
                names[n], kinds[n] = name, tag if tag in types else default
        if body and layout.types is None and not any(kinds) and not of_triggers:
            raise input_error(
                self.path,
                None,
                f"found no column of types; give the names' type as TYPE={self.path}, "
                f"where TYPE is one of {', '.join(dict.fromkeys(types.values()))}",
            )
        if layout.skipped_code:
            warn(
                f"{self.path}: took {layout.skipped_code!r} and its like for codes, and read names "
                f"such as {names[0]!r}. To choose another column, head it: name"
            )
        entries = list(map(Entry, [line for line, _ in body], names, kinds))
        return _with_aliases(entries, body, layout) if layout.header else entries


@dataclass(frozen=True)
class _Layout:
    names: int
    """The column of names."""
    types: int | None
    body: list[int]
    """The numbers of the rows that are no title or header."""
    has_header: bool
    header: Sequence[str] = ()
    """Its folded cells, if the table has a header that names its columns."""
    skipped_code: str = ""
    """A cell of a column that was passed over as codes, where that is only a guess."""


def _with_aliases(entries: list[Entry], body: list[Row], layout: _Layout) -> list[Entry]:
    """Only a header makes a column one of aliases: without one, it may hold anything."""
    holds_aliases = False
    for column in range(max((len(cells) for _, cells in body), default=0)):
        # Aliases may run on into further cells that have no heading.
        if heading := "".join(layout.header[column : column + 1]):
            holds_aliases = _heads_aliases(heading)
        if holds_aliases and column not in (layout.names, layout.types):
            cells = split_aliases(_column(body, column))
            entries = [
                entry._replace(aliases=(*entry.aliases, *aliases))
                for entry, aliases in zip(entries, cells, strict=True)
            ]
    for column, heading in enumerate(layout.header):
        if column != layout.names and MAIN_NAME_HEADER.fullmatch(heading):
            return [
                entry._replace(name=main, aliases=(entry.name, *entry.aliases))
                if is_given(main)
                else entry
                for entry, main in zip(entries, _column(body, column), strict=True)
            ]
    return entries


def _table(rows: Iterable[Row]) -> list[Row]:
    """Without comments, and without the empty columns to the left of a table."""
    given = [row for row in rows if not row[1][0].startswith("#")]
    margin = 0
    while given and not any(cells[margin].strip() for _, cells in given):
        margin += 1
    return [(line, cells[margin:]) for line, cells in given] if margin else given


def _column(rows: list[Row], column: int) -> list[str]:
    return [cells[column] if column < len(cells) else "" for _, cells in rows]


def _layout(rows: list[Row], types: Collection[str], of_triggers: bool) -> _Layout:
    """Find the columns by their header, or else by what they hold."""
    width = max((len(cells) for _, cells in rows), default=1)
    name_headers = _NAME_HEADERS | _TRIGGER_HEADERS if of_triggers else _NAME_HEADERS
    # A list may be headed by its type, which is no name. But "attack" is a trigger of Attack.
    headings = () if of_triggers else types
    place, header = _find_header(rows, name_headers)
    body = [n for n in range(place + 1, len(rows)) if not header or rows[n][1] != rows[place][1]]
    if width == 1:
        if not header and rows and fold_cells(rows[0][1])[0] in headings:
            body = body[1:]
        return _Layout(0, None, body, bool(header))

    columns = [fold_cells(_column([rows[n] for n in body], column)) for column in range(width)]
    name_column = _headed_names(header, name_headers)
    type_column = _type_column(header, columns, types, name_column)
    if name_column is not None:
        return _Layout(name_column, type_column, body, True, header)

    taken = [n for n, c in enumerate(header) if _CODE_HEADER.fullmatch(c) or _heads_aliases(c)]
    others = [n for n in range(width) if n != type_column and n not in taken] or [0]
    first = others[0]
    name_column = next((n for n in others if _holds_names(columns[n])), first)
    if name_column == first or not _holds_codes(columns[first]):
        if not header and body and columns[first][0] in headings:
            body = body[1:]
        return _Layout(first, type_column, body, bool(header), header)
    # Titles and unknown headers stand above the first code.
    start = next(n for n, cell in enumerate(columns[first]) if not cell or _is_code_like(cell))
    code = _column([rows[body[start]]], first)[0]
    guessed = code if any(map(str.isalpha, code)) else ""
    return _Layout(name_column, type_column, body[start:], True, header, guessed)


def _find_header(rows: list[Row], name_headers: frozenset[str]) -> tuple[int, list[str]]:
    """The header's place among the rows and its folded cells, or else -1 and no cells."""
    for place, (_, cells) in enumerate(rows[:_HEADER_WITHIN]):
        header = fold_cells(cells)
        if sum(map(bool, header)) > 1:
            heads_others = any(map(_heads_codes, header)) or any(map(_heads_aliases, header))
            is_header = heads_others or _headed_names(header, name_headers) is not None
        else:
            # Further down a plain list, "name" or "word" is an entry like any other.
            is_header = place == 0 and not name_headers.isdisjoint(header)
        if is_header:
            return place, header
        if sum(map(bool, header)) > 1 and any(map(_is_code_like, header)):
            break  # The rows of data have begun, and a name may well look like a header.
    return -1, []


def _heads_codes(cell: str) -> bool:
    return _CODE_HEADER.fullmatch(cell) is not None and not _CODE.fullmatch(cell)


def _heads_aliases(cell: str) -> bool:
    return ALIAS_HEADER.fullmatch(cell) is not None


def _headed_names(header: list[str], name_headers: frozenset[str]) -> int | None:
    exact = [n for n, cell in enumerate(header) if cell in name_headers]
    longer = [n for n, cell in enumerate(header) if _LONGER_NAME_HEADER.fullmatch(cell)]
    main = [n for n, cell in enumerate(header) if MAIN_NAME_HEADER.fullmatch(cell)]
    # Beside a column of main names, any other column of names holds what stands for them.
    longer = [n for n in longer if n not in main and not _heads_aliases(header[n])]
    return next(iter(exact + longer + main), None)


def _type_column(
    header: list[str], columns: list[list[str]], types: Collection[str], names: int | None
) -> int | None:
    typed = Counter(
        {n: sum(cell in types for cell in cells) for n, cells in enumerate(columns) if n != names}
    )
    for n, cell in enumerate(header):
        # A column headed "category" may hold the user's own categories, which are no types.
        if cell == "type" or (cell in _TYPE_HEADERS and typed[n]):
            return n
    [(column, count)] = typed.most_common(1)
    rest = (cells for n, cells in enumerate(columns) if n != column)
    return column if count > len(columns[column]) / 4 and any(map(any, rest)) else None


def _is_code_like(cell: str) -> bool:
    return _HAS_A_DIGIT.fullmatch(cell) is not None


def _holds_codes(column: list[str]) -> bool:
    """Whether the cells are row numbers or codes, such as D001 or A09.0, but for a header."""
    cells = [cell for cell in column if cell]
    if len(cells) > 1 and not _is_code_like(cells[0]):
        cells = cells[1:]
    coded = [cell for cell in cells if _is_code_like(cell)]
    if len(coded) <= _NEARLY_ALL * len(cells):
        return False
    prefixes = {re.split(r"\d", cell)[0] for cell in coded}
    share_a_prefix = len(coded) > 1 and len(prefixes) == 1
    return share_a_prefix or sum(1 for c in coded if _CODE.fullmatch(c)) > len(coded) / 2


def _holds_names(column: list[str]) -> bool:
    worded = sum(any(map(str.isalpha, cell)) for cell in column)
    return worded > len(column) / 2 and not _holds_codes(column)
