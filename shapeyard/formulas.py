"""The apostrophe that keeps a spreadsheet from running users' text as a formula."""

import re

# Text that has such an apostrophe gets one more, so that it comes back as it was.
# The review page's `decisions.js` has the same rule.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def escaped(text: str) -> str:
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell
