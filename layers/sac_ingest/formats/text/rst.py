"""reStructuredText. It may not include files, fetch addresses or pass raw markup through."""

import re
from collections.abc import Iterator
from typing import Any, ClassVar

from docutils import core, nodes
from docutils.parsers.rst import Directive, directives, roles
from docutils.parsers.rst.languages import en

from sac_ingest import dates
from sac_ingest.file import File, parsing
from sac_ingest.formats import markup
from sac_ingest.formats.text import typed_text
from sac_ingest.items import Item, Note

_SETTINGS = {
    "_disable_config": True,  # a docutils.conf could undo the next two
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "doctitle_xform": False,
    "initial_header_level": 1,
    "syntax_highlight": "none",
    "math_output": "latex",
    "stylesheet_path": [],
    "output_encoding": "unicode",
}


class _Foreign(Directive):  # type: ignore[misc]
    """A directive of Sphinx or the like. Docutils would drop it, with all the prose inside."""

    has_content: ClassVar[bool] = True

    def run(self) -> list[nodes.Node]:
        block = nodes.container()
        self.state.nested_parse(self.content, self.content_offset, block)
        return [nodes.paragraph(text=f"{self.name}:"), block]


def _foreign_role(name: str, raw: str, text: str, *rest: Any) -> tuple[list[nodes.Node], list[Any]]:
    label = re.sub(r"(?s)(?<=\S)\s+<[^<>]*>$", "", text).lstrip("~!")
    return [nodes.inline(raw, label)], []


def read(file: File) -> Iterator[Item]:
    source = typed_text(file)
    for name in set(re.findall(r"\.\. +([\w:+-]{1,60}?)::", source.lower())) - set(en.directives):
        directives.register_directive(name, _Foreign)
    for name in set(re.findall(r":([\w:+-]{1,60}):`", source.lower())) - set(en.roles):
        roles.register_local_role(name, _foreign_role)
    with parsing("reStructuredText"):
        tree = core.publish_doctree(source, settings_overrides=_SETTINGS)
        # The HTML writer can be told to read an image's file into the page.
        for image in list(tree.findall(nodes.image)):
            image.parent.remove(image)
        for message in list(tree.findall(nodes.system_message)):
            # What could not be parsed stays, as it was typed.
            message.parent.replace(message, list(message.findall(nodes.literal_block)))
        html = core.publish_from_doctree(tree, writer="html5", settings_overrides=_SETTINGS)
        soup = markup.parse(html)
        text = markup.to_markdown(soup.find("main") or soup)
    if re.search(r"(?m)^ *\.\. +(literal)?include::", source):
        yield Note("The files that it includes were not read as part of it.")
    title = next(iter(tree.findall(nodes.title)), None)
    written = re.search(r"(?mi)^:date: +(.+)", source)
    published = dates.day(written and written[1], file.options.date_order)
    yield file.document(text, title.astext() if title else None, published)
