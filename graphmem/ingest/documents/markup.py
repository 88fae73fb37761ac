"""HTML, as Markdown."""

from bs4 import BeautifulSoup
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter

from graphmem.ingest.documents.content import Content
from graphmem.ingest.documents.plain import decoded, outlined

_UNREAD = ["head", "script", "style", "noscript", "template", "svg", "nav"]


def html(data: bytes, encoding: str | None) -> Content:
    page = BeautifulSoup(decoded(data, encoding or EncodingDetector.find_declared_encoding(data, is_html=True)), "lxml")
    title = page.head.title.get_text().strip() if page.head and page.head.title else None
    for element in page(_UNREAD):
        element.extract()
    converter = MarkdownConverter(
        heading_style="atx",
        strip=["a", "img"],
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
    )
    content = outlined(converter.convert_soup(page).strip(), numbered=False)
    return content._replace(title=title or content.title)
