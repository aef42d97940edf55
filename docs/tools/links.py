"""An MkDocs hook. Make the links to files outside docs/ work on the site too."""

import re

ON_THE_SITE = {
    r"examples/(\w+)\.py": r"examples.md#\2",
    r"CONTRIBUTING\.md": "contributing.md",
    r"CHANGELOG\.md": "changelog.md",
}


def on_page_markdown(markdown, **_):
    for file, page in ON_THE_SITE.items():
        markdown = re.sub(rf"\]\(((?:\.\./)*)\.\./{file}", rf"](\1{page}", markdown)
    return markdown.replace("](docs/", "](")
