"""People and their personal links. Only a hash of each link's token is stored."""

import hashlib
import re
import secrets
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from tinyrel.campaign.database import Database
from tinyrel.errors import TinyrelError
from tinyrel.text import CHINESE

LEAD = "lead"
MAX_NAME_LENGTH = 80
_ADDRESS = re.compile(r"https?://[^\s/?#]+", re.IGNORECASE)
_CHINESE_NAME = re.compile(f"[{CHINESE}]{{2,4}}")
_SEPARATORS = re.compile(r"[,，、;；|｜\t\r\n]")


@dataclass(frozen=True)
class Person:
    id: int
    name: str
    lead: bool
    simulated: bool
    briefed: bool
    has_link: bool


def link(url: str, token: str) -> str:
    """A person's address in an app that is served at `url`."""
    return f"{url.rstrip('/')}/?key={token}"


def address(database: Database) -> str | None:
    """The address at which people reach the app, if the lead has given one."""
    url: str | None = database.meta("url")
    return url


def set_address(database: Database, url: str) -> None:
    """Remember the address for the links that are made from now on."""
    url = url.strip().rstrip("/")
    if not _ADDRESS.fullmatch(url):
        raise TinyrelError(f"{url!r} is not an address such as https://label.example.org")
    with database.writing():
        database.set_meta("url", url)


def folded(name: str) -> str:
    """Names that differ only in case, width or outer spaces are the same name."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def split_names(text: str) -> list[str]:
    """The names in a typed or pasted list.

    Spaces separate them only in a list of Chinese names, since other names have spaces inside.
    """
    names = [name.strip() for name in _SEPARATORS.split(text) if name.strip()]
    if len(names) == 1 and all(map(_CHINESE_NAME.fullmatch, names[0].split())):
        return names[0].split()
    return names


def everyone(database: Database) -> list[Person]:
    return _select(database, "1")


def find_person(database: Database, name: str) -> Person:
    people = everyone(database)
    for person in people:
        if folded(person.name) == folded(name):
            return person
    names = ", ".join(person.name for person in people)
    raise TinyrelError(f"nobody in this {database.KIND} is called {name!r}; it has {names}")


def authenticate(database: Database, token: str) -> Person | None:
    """The person whose current link holds this token."""
    return next(iter(_select(database, "token_hash = ?", _digest(token))), None)


def add_person(
    database: Database, name: str, *, lead: bool = False, simulated: bool = False
) -> Person:
    """Add someone who has no link yet."""
    with database.writing():
        person = _insert(database, name, lead, simulated)
        database.after_adding_people()
    return person


def check_name(name: str, taken: Iterable[str]) -> None:
    """Refuse a name that a new person cannot have."""
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH or not "".join(name.split()).isprintable():
        raise TinyrelError(f"a name needs 1 to {MAX_NAME_LENGTH} printable characters: {name!r}")
    if folded(name) in map(folded, taken):
        raise TinyrelError(f"the name {name!r} is taken; each person needs their own")


def _insert(database: Database, name: str, lead: bool, simulated: bool) -> Person:
    name = name.strip()
    check_name(name, (person.name for person in everyone(database)))
    database.rows(
        "INSERT INTO people (name, lead, simulated) VALUES (?, ?, ?)", name, lead, simulated
    )
    person = find_person(database, name)
    database.log("add person", person.id)
    return person


def invite(database: Database, names: Iterable[str], *, lead: bool = False) -> dict[str, str]:
    """Add people, all or none. Returns each one's token, which cannot be read back later."""
    with database.writing():
        people = [_insert(database, name, lead, simulated=False) for name in names]
        database.after_adding_people()
        return {person.name: new_token(database, person.name) for person in people}


def new_token(database: Database, name: str) -> str:
    """Give someone a new link. Their old one stops working; their work is kept."""
    token = secrets.token_hex(16)
    set_token(database, name, token)
    return token


def set_token(database: Database, name: str, token: str) -> None:
    """As `new_token`, with a token made elsewhere. It must be as hard to guess."""
    _set_token_hash(database, name, _digest(token), "new link")


def revoke(database: Database, name: str) -> None:
    """Stop someone's link from working. Their work is kept."""
    _set_token_hash(database, name, None, "revoke link")


def mark_briefed(database: Database, person: Person) -> None:
    with database.writing():
        database.rows("UPDATE people SET briefed = 1 WHERE id = ?", person.id)
        database.log("finish introduction", person.id)


def _set_token_hash(database: Database, name: str, token_hash: str | None, action: str) -> None:
    with database.writing():
        person = find_person(database, name)
        database.rows("UPDATE people SET token_hash = ? WHERE id = ?", token_hash, person.id)
        database.log(action, person.id)


def _digest(token: str) -> str:
    # A token is 128 random bits, so a fast unsalted hash is enough.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _select(database: Database, condition: str, *parameters: object) -> list[Person]:
    rows = database.rows(
        "SELECT id, name, lead, simulated, briefed, token_hash IS NOT NULL FROM people "
        f"WHERE {condition} ORDER BY id",
        *parameters,
    )
    return [Person(number, name, *map(bool, flags)) for number, name, *flags in rows]
