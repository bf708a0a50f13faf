"""The least that makes an .xlsx or an .ods file, from rows by sheet."""

import io
import zipfile
from xml.sax.saxutils import escape

_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def _zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def _rows(rows, row_tag, cell):
    return "".join(f"<{row_tag}>{''.join(map(cell, row))}</{row_tag}>" for row in rows)


def xlsx(sheets, merged=""):
    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    def links(kind, targets):
        each = (
            f'<Relationship Id="r{n}" Type="{_OFFICE}/{kind}" Target="{t}"/>'
            for n, t in enumerate(targets)
        )
        return f"<Relationships>{''.join(each)}</Relationships>"

    names = "".join(f'<sheet name="{name}" r:id="r{n}"/>' for n, name in enumerate(sheets))
    merges = merged and f'<mergeCells><mergeCell ref="{merged}"/></mergeCells>'
    members = {
        "_rels/.rels": links("officeDocument", ["xl/workbook.xml"]),
        "xl/workbook.xml": f'<workbook xmlns:r="{_OFFICE}"><sheets>{names}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": links("worksheet", (f"worksheets/{s}.xml" for s in sheets)),
    }
    for name, rows in sheets.items():
        data = f"<sheetData>{_rows(rows, 'row', cell)}</sheetData>"
        members[f"xl/worksheets/{name}.xml"] = f"<worksheet>{data}{merges}</worksheet>"
    return _zipped(members)


def ods(sheets):
    def cell(value):
        if isinstance(value, str):
            text = f"<text:p>{escape(value)}</text:p>"
            return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    tables = "".join(
        f'<table:table table:name="{name}">{_rows(rows, "table:table-row", cell)}</table:table>'
        for name, rows in sheets.items()
    )
    return _zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:document-content>{tables}</office:document-content>",
        }
    )
