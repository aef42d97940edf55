"""Self-contained HTML pages. Templates escape all text; nothing is fetched."""

from base64 import b64encode
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from deapclust._base.errors import counted
from deapclust.reports.figures import draw, draw_svg

_TEMPLATES = Environment(
    loader=PackageLoader("deapclust.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.globals.update(counted=counted, draw=draw, draw_svg=draw_svg, format=format)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
_TEMPLATES.filters.update(base64=lambda data: b64encode(data).decode())


def render_page(template: str, **values: Any) -> str:
    """Fill in a file of `reports/templates`. Every page needs a `title`."""
    return _TEMPLATES.get_template(template).render(values)
