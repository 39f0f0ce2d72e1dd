"""Site profiles: where to start, which links to follow, and where the text and the names are."""

import re
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Self

import soupsieve
from pydantic import AfterValidator, Field, model_validator

from tinyrel.crawlers.extract.urls import canonical, host_of
from tinyrel.errors import TinyrelError
from tinyrel.settings import Settings, read_settings

_SITES = Path(__file__).parent / "sites"
_SITEMAP_ENDINGS = (".xml", ".xml.gz", "sitemap.txt")
_NOT_A_PAGE = re.compile(
    r"\.(?:jpe?g|png|gif|webp|svg|ico|css|js|pdf|docx?|xlsx?|pptx?|zip|rar|gz|7z|apk|exe|mp[34])$",
    re.IGNORECASE,
)


def _selector(css: str) -> str:
    try:
        soupsieve.compile(css)
    except (soupsieve.SelectorSyntaxError, NotImplementedError):
        raise ValueError(f"{css!r} is not a CSS selector") from None
    return css


def _address(given: str) -> str:
    if url := canonical(given):
        return url
    raise ValueError(f"{given!r} is not an address that starts with http:// or https://")


def _host(given: str) -> str:
    if "/" in given or "*" in given or not (url := canonical(f"http://{given}")):
        raise ValueError(f"{given!r} is not a host name such as www.example.org")
    return host_of(url)


def _not_empty(pattern: re.Pattern[str]) -> re.Pattern[str]:
    if pattern.search(""):
        raise ValueError("this matches everywhere; write the text to look for, or remove the line")
    return pattern


Marker = Annotated[re.Pattern[str], AfterValidator(_not_empty)]
Selector = Annotated[str, AfterValidator(_selector)]


class Rule(Settings):
    url: re.Pattern[str] = re.compile("")
    """The rule applies to the pages in whose address this is found."""


class PageRule(Rule):
    body: Selector | None = None
    """Without one, the main text is found by generic extraction."""
    remove: Selector | None = None
    stop_at: Marker | None = None


class NameRule(Rule):
    type: str = Field(min_length=1)
    select: Selector
    attribute: str | None = None
    split: Marker | None = None
    aliases: bool = False
    """Its names are aliases of the nearest name before them that another rule finds."""


class Profile(Settings):
    start: tuple[Annotated[str, AfterValidator(_address)], ...] = Field(min_length=1)
    hosts: tuple[Annotated[str, AfterValidator(_host)], ...] = ()
    delay: float = Field(default=1.0, ge=0, le=3600)
    follow: tuple[re.Pattern[str], ...] = ()
    skip: tuple[Marker, ...] = ()
    pagination: Selector | None = None
    sitemaps: bool = True
    """Whether to look for sitemaps other than those among the start addresses."""
    pages: tuple[PageRule, ...] = (PageRule(),)
    names: tuple[NameRule, ...] = ()

    @model_validator(mode="after")
    def _starts_on_its_hosts(self) -> Self:
        if outside := [url for url in self.start if not self.covers(url)]:
            raise ValueError(f"the start page {outside[0]} is on none of the hosts")
        return self

    @cached_property
    def all_hosts(self) -> frozenset[str]:
        return frozenset(self.hosts or map(host_of, self.start))

    @property
    def start_sitemaps(self) -> list[str]:
        return [url for url in self.start if url.partition("?")[0].endswith(_SITEMAP_ENDINGS)]

    @property
    def start_pages(self) -> list[str]:
        sitemaps = set(self.start_sitemaps)
        return [url for url in self.start if url not in sitemaps]

    @property
    def reads_sitemaps(self) -> bool:
        return self.sitemaps or bool(self.start_sitemaps)

    def covers(self, url: str) -> bool:
        return host_of(url) in self.all_hosts

    def permits(self, url: str) -> bool:
        """Whether a redirect or a pager may lead here."""
        return self.covers(url) and not any(rule.search(url) for rule in self.skip)

    def follows(self, url: str) -> bool:
        """Whether an ordinary link may lead here."""
        wanted = not self.follow or any(rule.search(url) for rule in self.follow)
        return wanted and self.permits(url) and not _NOT_A_PAGE.search(url)


@cache
def built_in_profiles() -> dict[str, Profile]:
    return {path.stem: read_settings(path, Profile) for path in sorted(_SITES.glob("*.toml"))}


def load_profile(site: str | Path) -> Profile:
    """The profile that a built-in name, a TOML file or a start address stands for."""
    if url := canonical(str(site)):
        return Profile(start=(url,))
    if Path(site).is_file() or Path(site).suffix == ".toml":
        return read_settings(Path(site), Profile)
    if profile := built_in_profiles().get(str(site).lower().removeprefix("www.")):
        return profile
    raise TinyrelError(
        f"{site} is not a built-in profile ({', '.join(built_in_profiles())}), a profile's TOML "
        "file, or an address that starts with http:// or https://"
    )
