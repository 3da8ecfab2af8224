"""Parts as HTML. The templates escape every text, and only `Markup` gets past them."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from splitcli._version import __version__
from splitcli.overview.model import Overview
from splitcli.render.blocks import plain
from splitcli.render.html.parts import Curve, Section, Table
from splitcli.render.html.sections import parts_of, sections_of
from splitcli.render.pictures.palette import text_colour
from splitcli.results.base import Result
from splitcli.util.text import printable, shortened

LONGEST_TEXT = 2000


def page(overview: Overview, dialect: str) -> str:
    script = _asset("page.js")
    return _render(
        "page.html",
        target=overview.ranking.problem.target,
        source=overview.source if overview.recipe.files else "",
        sections=sections_of(overview, dialect),
        style=_asset("parts.css") + _asset("page.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        version=__version__,
    )


def fragment(result: Result) -> str:
    """For a notebook: no script, and styles that reach nothing outside it."""
    if isinstance(result, Overview):
        sections = sections_of(result)
    else:
        sections = [Section("", "", parts_of(result))]
    return _render("fragment.html", sections=sections, style=_asset("parts.css"))


def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text("utf-8"))


def _render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def _shown(value: object) -> object:
    """Control codes are spelled out, and no cell's text can make the page large."""
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    return printable(shortened(str(value), LONGEST_TEXT)) if is_text else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"kind": lambda part: type(part).__name__, "plain": plain}
    environment.filters |= {"table": Table.of, "curve": Curve.of, "text_colour": text_colour}
    return environment
