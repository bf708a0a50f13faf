"""What a finished job says on the terminal."""

import json
from pathlib import Path

from shapeyard.report.text import counted, shown
from shapeyard.storage.summary import Score, Summary

_FILES = (
    "report.html",
    "review.html",
    "predictions.csv",
    "skipped.csv",
    "model.h5",
    "shapes.h5",
    "summary.json",
)
_CONFUSIONS_SHOWN = 5


def print_summary(folder: Path, as_json: bool) -> None:
    summary = Summary.of(folder)
    names = [name for name in _FILES if name != "model.h5" or summary.kind != "label"]
    files = [str(folder / name) for name in names if (folder / name).exists()]
    if as_json:
        print(json.dumps(summary.model_dump(mode="json") | {"files": files}))
        return
    print_findings(summary)
    print("Results:", *files, sep="\n  ")


def print_findings(summary: Summary) -> None:
    groups = counted(summary.classes, "class")
    if summary.morphotypes:
        groups = f"no labels, {counted(summary.morphotypes, 'morphotype')}"
    print(f"{shown(summary.name, 300)}: {counted(summary.shapes, 'shape')}, {groups}")
    if summary.scores:
        print(f"Accuracy ({summary.protocol}):")
    for method, score in summary.scores.items():
        print(_line(method, score), *score.notes, sep="\n      ")
    best = next(iter(summary.scores.values()), None)
    if best and best.confusions:
        commonest = best.confusions[:_CONFUSIONS_SHOWN]
        listed = "; ".join(f"{c.given_label!r} as {c.label!r} ({c.shapes:,})" for c in commonest)
        print(f"Mistakes: {best.total - best.correct:,}. The commonest: {listed}")
    counts = {
        "Labelled by the model": summary.labelled_by_model,
        "Unfamiliar": summary.unfamiliar,
        "Duplicates (copies of an earlier shape)": summary.duplicates,
        "Doubtful labels": summary.doubtful_labels,
        "Most worth labelling (see review.html)": summary.asked,
        "Skipped": summary.skipped,
    }
    for name, count in counts.items():
        if count:
            print(f"{name}: {count:,}")
    for note in summary.notes:
        print(note)


def _line(method: str, score: Score) -> str:
    low, high = score.interval
    line = (
        f"  {method:<14} {score.accuracy:6.1%}  {score.correct:,} of {score.total:,}; "
        f"95% interval {low:.1%} to {high:.1%}; balanced {score.balanced_accuracy:.1%}"
    )
    if score.compression is not None:
        line += f"; compression {score.compression:.0%}"
    if score.uncompressed_accuracy is not None:
        line += f"; uncompressed {score.uncompressed_accuracy:.1%}"
    return line
