"""The summary of a run's verdicts, for the report and for the terminal."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from scenestats.studies.common.chapter import Chapter
from scenestats.studies.common.claims import (
    INCONCLUSIVE,
    NOT_EVALUATED,
    NOT_REPRODUCED,
    PARTLY_REPRODUCED,
    VERDICTS,
    select_deciding_rows,
)

(REPRODUCED, _), (SUPPORTED, NOT_SUPPORTED) = VERDICTS["result"], VERDICTS["other"]
VERDICT_ORDER = (
    *(REPRODUCED, PARTLY_REPRODUCED, NOT_REPRODUCED),
    *(SUPPORTED, NOT_SUPPORTED, INCONCLUSIVE, NOT_EVALUATED),
)
SOURCE_HEADINGS = {
    "result": "The sources' results",
    "conjecture": "The sources' conjectures and future work",
    "extension": "This project's own questions",
}
PLAIN_STATEMENTS = {  # the main results without technical terms; each is quoted only if reproduced
    "mrf-1": "a model of whole images learns to detect small, oriented stripes",
    "mrf-4": "whole-image detectors resemble those of a large model of patches",
    "bubbles-1": "detectors tend to respond strongly at the same time",
    "bubbles-8": "a model of video sorts its detectors into a smooth map",
}
MAX_QUOTED_STATEMENTS = 3
TERMINAL_WIDTH = 100


def summarise_verdicts(verdicts: pd.DataFrame) -> dict[str, str]:
    """Return five lines of text, keyed by topic, from a table with one row for each claim."""
    is_result = verdicts["source"] == "result"
    is_bubbles = verdicts["claim"].str.startswith("bubbles-")
    return {
        "The paper on still images": _describe_results(verdicts[is_result & ~is_bubbles]),
        "The slides on video": _describe_results(verdicts[is_result & is_bubbles]),
        "Where this run disagrees": _describe_disagreements(verdicts[is_result]),
        "Beyond those results": _count_verdicts(verdicts[~is_result], "further claim"),
        "Left open": _describe_open_claims(verdicts),
    }


def format_verdicts(run_directory: Path, chapters: Sequence[Chapter]) -> str:
    """List the verdicts of ``chapters`` by source, then the summary and the figure directory."""
    evidence = pd.concat(pd.read_csv(run_directory / chapter.evidence) for chapter in chapters)
    verdicts, lines = select_deciding_rows(evidence), []
    for source, rows in verdicts.groupby("source", sort=False):
        lines += ["", SOURCE_HEADINGS[str(source)]]
        for row in rows.itertuples():
            prefix = f"  {row.verdict:<17}  {row.claim:<13}  "
            lines.append(f"{prefix}{row.statement}")
            if pd.notna(row.reason):
                lines.append(f"{' ' * len(prefix)}({row.reason})")
    lines += ["", "Summary"]
    for topic, text in summarise_verdicts(verdicts).items():
        if text:
            indents = {"initial_indent": "  ", "subsequent_indent": "    "}
            lines.append(textwrap.fill(f"{topic}: {text}", TERMINAL_WIDTH, **indents))  # type: ignore[arg-type]
    return "\n".join([*lines, "", f"Figures: {run_directory / 'figures'}"])


def format_comparison(path: Path) -> str:
    """Show one row for each claim of the comparison with the published statistics."""
    table = pd.read_csv(path)
    rows = table.sort_values("within", kind="stable").drop_duplicates("claim").sort_index()
    text = rows.drop(columns="statistic").to_string(index=False, float_format="{:.3g}".format)
    count = f"{table['within'].sum()} of {len(table)} statistics"
    return f"\n{count} are within tolerance of the published results; all are in {path}\n{text}"


def _describe_results(results: pd.DataFrame) -> str:
    reproduced = results.loc[results["verdict"] == REPRODUCED, "claim"]
    statements = [PLAIN_STATEMENTS[claim] for claim in reproduced if claim in PLAIN_STATEMENTS]
    finding = f" In this run, {', and '.join(statements)}." if statements else ""
    return _count_verdicts(results, "result") + finding


def _count_verdicts(claims: pd.DataFrame, noun: str) -> str:
    counts = claims["verdict"].value_counts()
    verdicts = [verdict for verdict in VERDICT_ORDER if verdict in counts]
    if len(claims) == 1:
        return f"The one {noun} is {verdicts[0]}."
    if len(verdicts) == 1:
        quantifier = "Both" if len(claims) == 2 else f"All {len(claims)}"
        return f"{quantifier} {noun}s are {verdicts[0]}."
    parts = [f"{_format_count(counts[verdict])} {verdict}" for verdict in verdicts]
    return f"Of {len(claims)} {noun}s, {_join_words(parts)}." if parts else ""


def _describe_disagreements(results: pd.DataFrame) -> str:
    sentences = []
    for verdict in (NOT_REPRODUCED, PARTLY_REPRODUCED):
        rows = results[results["verdict"] == verdict]
        items = [f"“{statement}”" for statement in rows["statement"].head(MAX_QUOTED_STATEMENTS)]
        items += [f"{len(rows) - len(items)} more"] * (len(rows) > len(items))
        sentences += [f"{verdict.capitalize()}: {_join_words(items)}."] if items else []
    if decided_count := (results["verdict"] == REPRODUCED).sum():
        return " ".join(sentences) or f"Nowhere, in the {decided_count} that it could decide."
    return " ".join(sentences) or "It could decide none of the sources' results."


def _describe_open_claims(verdicts: pd.DataFrame) -> str:
    skipped = verdicts["verdict"] == NOT_EVALUATED
    unconverged = skipped & verdicts["reason"].astype(str).str.contains("did not converge")
    counts = {
        "inconclusive": (verdicts["verdict"] == INCONCLUSIVE).sum(),
        "not evaluated because a fit did not converge": unconverged.sum(),
        "not evaluated because this run lacks the data or the experiment": (
            skipped & ~unconverged
        ).sum(),
    }
    parts = [f"{_format_count(count)} {state}" for state, count in counts.items() if count]
    if not parts:
        return "Nothing: every claim is decided, for this run's data."
    return f"Of all {len(verdicts)} claims, {_join_words(parts)}."


def _format_count(count: int) -> str:
    return f"{count} {'is' if count == 1 else 'are'}"


def _join_words(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
