import sys
from datetime import datetime
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from graphmem import InvalidInput
from graphmem.ingest.documents import formats
from graphmem.ingest.documents.raw import Raw
from graphmem.language.pages import without_running_lines
from graphmem.model import limits
from tests.papers import pdf

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def read(name, data):
    return formats.read(Raw(data, name), None)


def outline(content):
    ends = [landmark.offset for landmark in content.landmarks[1:]]
    return [
        (str(landmark), content.text[landmark.offset : end].strip())
        for landmark, end in zip(content.landmarks, [*ends, None], strict=True)
    ]


def saved(save):
    save(file := BytesIO())
    return file.getvalue()


def docx(*styled, padding=0):
    styles = [(f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>', text) for style, text in styled]
    body = "".join(f"<w:p>{style}<w:r><w:t>{text}</w:t></w:r></w:p>" for style, text in styles)
    with ZipFile(file := BytesIO(), "w", ZIP_DEFLATED) as archive:
        page = f'<w:document xmlns:w="{WORD}"><w:body>{body}{" " * padding}</w:body></w:document>'
        archive.writestr("word/document.xml", page)
    return file.getvalue()


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r"), ("utf-16", "\r\n")])
def test_markdown_however_it_was_saved(encoding, newline):
    text = "---\ntitle: 'Café'\n---\nOne\n===\n\n## *Two* [b](u)\n\n```\n# code\n```\n\n# Three\nEnd."
    content = read("a.md", text.replace("\n", newline).encode(encoding))
    assert (content.text, content.title) == (text, "Café")
    assert [place for place, _ in outline(content)] == ["One > Two b, line 1", "Three, line 13"]


def test_front_matter_with_stray_white_space():
    content = read("a.md", b"\n---  \n\ntitle: Fees\t\n---  \n# Rates  \nTen.")
    assert (content.title, [place.heading for place in content.landmarks]) == ("Fees", ["Rates"])


def test_a_nul_is_refused_at_its_line():
    with pytest.raises(InvalidInput, match="line 2 has a NUL"):
        read("a.txt", b"Line one\nTwo\0")


def test_html():
    page = """<html><head><title>Fees</title><meta charset="windows-1252"></head><body><nav>Home</nav>
    <script>x()</script><h1>Café</h1><p>See <a href="/x">the_list</a>.<img src="data:image/png;base64,AA">
    <h2>Rates</h2><ul><li>One<li>Two"""
    content = read("a.html", page.encode("cp1252"))
    assert content.title == "Fees"
    assert outline(content) == [("Café", "# Café\n\nSee the_list."), ("Café > Rates", "## Rates\n\n* One\n* Two")]


def test_pdf_pages_count_blank_ones():
    assert outline(read("a.pdf", pdf(["One.", "", "Three."]))) == [("page 1", "One."), ("page 3", "Three.")]


def test_only_what_runs_through_all_pages_is_dropped():
    pages = [f"Report\nInvoice {1000 + n}\nBody {n}\n{'Paid' if n != 5 else 'Open'}\n- {n} -" for n in range(1, 10)]
    cleaned = without_running_lines(pages)
    assert cleaned[0] == "Report\nInvoice 1001\nBody 1\nPaid" and cleaned[4] == "Invoice 1005\nBody 5\nOpen"
    assert all(page.endswith("Paid") for page in cleaned[1:4])


def test_word():
    content = read(
        "a.docx", docx(("Heading1", "Lease"), ("Normal", "Rent is due."), ("Heading2", "Pets"), ("", "None."))
    )
    assert outline(content) == [("Lease", "# Lease\n\nRent is due."), ("Lease > Pets", "## Pets\n\nNone.")]


def test_powerpoint():
    from pptx import Presentation

    deck = Presentation()
    deck.slides.add_slide(deck.slide_layouts[6])
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text, slide.notes_slide.notes_text_frame.text = "Costs", "Speak slowly."
    slide.shapes.add_table(1, 1, 0, 0, 9, 9).table.cell(0, 0).text = "Rent"
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    assert outline(read("a.pptx", saved(deck.save))) == [("page 2, Costs", "Costs\n| Rent |\nGrouped\nSpeak slowly.")]


def test_excel():
    from openpyxl import Workbook

    book = Workbook()
    book.active.append(["Paid", None, 0, datetime(2026, 3, 4)])
    book.create_sheet("Q2")["B7"] = "two\nlines"
    assert outline(read("a.xlsx", saved(book.save))) == [
        ("Sheet, line 1", "| Paid |  | 0 | 2026-03-04 |"),
        ("Q2, line 7", "|  | two lines |"),
    ]


@pytest.mark.parametrize(
    ("name", "data", "says"),
    [
        ("a.docx", docx(("", "x"), padding=2_000_000), "when unpacked"),
        ("a.pdf", pdf(["x"] * 3, padding=500_000), "when unpacked"),
        ("a.pdf", pdf([""]), "OCR"),
        ("a.pdf", b"no", "damaged"),
        ("a.xlsx", docx(), "not xlsx"),
        ("a.doc", b"no", "Save it as .docx"),
        ("a.bin", b"ab\0c\0", "not text"),
        ("a.txt", b"one\ncaf\xe9", r"line 2\). Save it as UTF-8"),
        ("a.txt", b"x" * 4_000_001, "4,000,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_their_cause(monkeypatch, name, data, says):
    monkeypatch.setattr(limits, "UNPACKING_BYTES", 1_000_000)
    with pytest.raises(InvalidInput, match=says):
        read(name, data)


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "mammoth", None)
    with pytest.raises(InvalidInput, match=r"graphmem\[documents\]"):
        read("a.docx", docx())
