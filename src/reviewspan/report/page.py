"""The page: its template, style, scripts and data, joined into one file that asks for nothing."""

import gzip
import hashlib
import json
import logging
from base64 import b64encode
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from reviewspan.report.dates import day_label
from reviewspan.report.facts import Facts
from reviewspan.report.quotes import quoting_order
from reviewspan.report.table import TOP_OPINIONS, aspect_table

logger = logging.getLogger(__name__)

MAX_BYTES = 9_500_000
_PLAIN_ROWS = 50
# In order of use; they share one scope.
_SCRIPTS = ("dom.js", "counts.js", "charts.js", "quotes.js", "download.js", "ranking.js", "main.js")


def render_page(facts: Facts, title: str, shown_columns: Sequence[str], max_quotes: int) -> bytes:
    """The whole file. Quoted reviews fill the room that the counts leave under `MAX_BYTES`."""
    style = _asset("page.css")
    script = "\n".join(map(_asset, _SCRIPTS))
    template = Template(_asset("page.html"))
    parts = {
        "title": escape(title),
        "scope": escape(" · ".join(filter(None, [_reviews(facts), facts.date_range]))),
        "notes": "".join(f"<li>{escape(note)}</li>" for note in facts.notes),
        "plain_table": _plain_table(facts),
        "style": style,
        "style_hash": _hash(style),
        "script": script,
        "script_hash": _hash(script),
        "facts": _pack(_facts_data(facts)),
    }
    room = MAX_BYTES - len(template.substitute(parts, quotes="").encode())
    if room < 0:
        logger.warning("The counts alone fill the page, so it quotes no review; report on fewer.")
    quoted = quoting_order(facts)[:max_quotes] if max_quotes and room > 0 else []
    while len(quotes := _pack(_quotes_data(facts, quoted, shown_columns))) > room and quoted:
        quoted = quoted[: int(0.95 * len(quoted) * room / len(quotes))]
    logger.info(f"The page quotes {len(quoted):,} of {_reviews(facts)}.")
    return template.substitute(parts, quotes=quotes).encode()


def _reviews(facts: Facts) -> str:
    return f"{len(facts.reviews):,} review{'s' * (len(facts.reviews) != 1)}"


def _facts_data(facts: Facts) -> dict[str, Any]:
    """Every mention of every review, so that the page can count exactly under any filter."""
    mentions = [mention for own in facts.mentions for mention in own]
    named = zip(facts.aspects.names, facts.aspects.spellings, strict=True)
    return {
        "hasPolarity": facts.has_polarity,
        "kinds": facts.kinds,
        "topOpinions": TOP_OPINIONS,
        "aspects": facts.aspects.names,
        "merged": {
            aspect: spellings
            for aspect, (name, spellings) in enumerate(named)
            if any(spelling != name for spelling, _ in spellings)
        },
        "general": facts.aspects.numbers.get(""),
        "opinions": facts.opinions.names,
        "groups": facts.groups,
        "periods": facts.periods,
        "mentionCounts": [len(own) for own in facts.mentions],
        "aspectOf": [mention[0] for mention in mentions],
        "kindOf": [mention[1] for mention in mentions],
        "opinionOf": [mention[2] for mention in mentions],
    }


def _quotes_data(facts: Facts, quoted: Sequence[int], columns: Sequence[str]) -> list[Any]:
    """Each quote's review, text, caption and term offsets, the newest first."""
    quotes = []
    for number in sorted(quoted, key=lambda n: str(facts.reviews[n].day or ""), reverse=True):
        review = facts.reviews[number]
        caption = [day_label(review.day)] if review.day else []
        caption += (group.values[group.of_review[number]] for group in facts.groups)
        caption += (f"{c}: {cell}" for c, cell in zip(columns, review.shown, strict=True) if cell)
        offsets = [mention[3:] for mention in facts.mentions[number]]
        quotes.append([number, review.text, " · ".join(caption), offsets])
    return quotes


def _plain_table(facts: Facts) -> str:
    """What shows where scripts do not run, as in a mail program's preview."""
    header, *rows = aspect_table(facts)
    width = len(facts.kinds) + 2
    lines = []
    for tag, row in [("th", header), *(("td", row) for row in rows[:_PLAIN_ROWS])]:
        cells = (f"{cell:,}" if isinstance(cell, int) else escape(cell) for cell in row[:width])
        lines.append(f"<tr>{''.join(f'<{tag}>{cell}</{tag}>' for cell in cells)}</tr>")
    caption = f"<caption>The first {len(lines) - 1} of {len(rows):,}, counted in reviews</caption>"
    return "\n".join([caption, *lines])


def _pack(data: Any) -> str:
    """Base64 has no `<`, so no review can close the element that holds it."""
    text = json.dumps(data, separators=(",", ":"))
    return b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}"
