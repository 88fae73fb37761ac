"""Tell a source's format, and hand it to the reader for that."""

from importlib import import_module
from pathlib import PurePath
from typing import NamedTuple

from graphmem.errors import InvalidInput, missing_extra
from graphmem.ingest.documents.content import Allowance, Content
from graphmem.ingest.documents.raw import Raw

_OFFICE = "application/vnd.openxmlformats-officedocument."


class Format(NamedTuple):
    module: str  # which has a function of the format's name; imported on demand, as most need the extra
    suffixes: str
    media_types: str


FORMATS = {
    "text": Format("plain", ".txt .text .rst .adoc .org .tex .csv .tsv", ""),
    "markdown": Format("plain", ".md .markdown .mdx", "text/markdown text/x-markdown"),
    "html": Format("markup", ".html .htm .xhtml", "text/html application/xhtml+xml"),
    "pdf": Format("pdf", ".pdf", "application/pdf"),
    "docx": Format("office", ".docx", f"{_OFFICE}wordprocessingml.document"),
    "pptx": Format("office", ".pptx", f"{_OFFICE}presentationml.presentation"),
    "xlsx": Format("office", ".xlsx .xlsm", f"{_OFFICE}spreadsheetml.sheet"),
}
_BY_SUFFIX = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes.split()}
_BY_MEDIA_TYPE = {kind: name for name, format in FORMATS.items() for kind in format.media_types.split()}
_SAVE_AS = {".doc": ".docx", ".odt": ".docx", ".rtf": ".docx", ".ppt": ".pptx", ".odp": ".pptx", ".xls": ".xlsx"}
_SAVE_AS |= {".ods": ".xlsx"}


def by_name(name: str) -> str | None:
    return _BY_SUFFIX.get(PurePath(name).suffix.lower())


def format_of(raw: Raw) -> str:
    suffix = PurePath(raw.name).suffix.lower()
    format = _BY_MEDIA_TYPE.get(raw.media_type or "") or by_name(raw.name)
    if format is None and suffix in _SAVE_AS:
        raise InvalidInput(f"{suffix} files are not read. Save it as {_SAVE_AS[suffix]}.")
    return format or "text"


def read(raw: Raw, encoding: str | None) -> Content:
    format = format_of(raw)
    try:
        reader = getattr(import_module(f"{__package__}.{FORMATS[format].module}"), format)
        content: Content = reader(raw.data, encoding or raw.charset)
    except ModuleNotFoundError:
        raise missing_extra(f"Reading {format}", "documents") from None
    except InvalidInput:
        raise
    except Exception as error:  # each library has its own errors for a damaged file, and lets others through
        raise InvalidInput(
            f"It is damaged, protected by a password, or not {format} ({type(error).__name__})."
        ) from error
    if not Allowance().spend(content.text).strip():
        raise InvalidInput("It holds no text." + " A scan needs OCR first." * (format == "pdf"))
    return content
