"""Claims, and their evaluation: from one value for each seed to an interval and a verdict."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from statsmodels.stats.weightstats import DescrStatsW

from scenestats.io.files import PathLike, write_table

SOURCES = ("result", "conjecture", "extension")
FAIL, INCONCLUSIVE, PASS, NOT_EVALUATED = OUTCOMES = (
    "fail",
    "inconclusive",
    "pass",
    "not evaluated",
)
NOT_REPRODUCED, PARTLY_REPRODUCED = "not reproduced", "partly reproduced"
VERDICTS = {"result": ("reproduced", NOT_REPRODUCED), "other": ("supported", "not supported")}
ROW_COLUMNS = ("role", "case", "statistic", "estimate", "low", "high", "rule", "outcome")
EvidenceRow = dict[str, Any]
Metrics = Mapping[str, Any]
Convergence = Mapping[str, Any]  # a metric's name: one flag for each fit that it derives from
Rule = Callable[..., Iterable[EvidenceRow]]


class MissingMetricError(LookupError):
    """A claim needs a metric that the experiments did not produce."""


class Criterion(NamedTuple):
    """Bounds on a statistic, whose value for each seed ``compute`` derives from ``metrics``."""

    statistic: str
    metrics: Sequence[str]
    compute: Callable[..., Iterable[float]] = lambda values: values
    above: float = -np.inf
    below: float = np.inf

    def evaluate(self, metrics: Metrics) -> EvidenceRow:
        values = self.compute(*(metrics[name] for name in self.metrics))
        return evaluate_criterion(self.statistic, values, above=self.above, below=self.below)


class Case(NamedTuple):
    """A claim's rule on other inputs: its control, or a variation of the source's protocol."""

    description: str
    substitutions: Mapping[str, str]  # a metric of the claim: the metric that replaces it
    rule: Rule | None = None  # replaces the claim's rule; for variations only


@dataclass(frozen=True, kw_only=True)
class Claim:
    """A statement, and the rule that tests it.

    ``source`` says whether the statement is a result of the literature, a conjecture made there,
    or an extension by this project. ``rule`` receives the ``metrics`` in the declared order, and
    returns one row for each criterion. The ``control`` is an input for which the statement is
    false. The ``variations`` are reported, and do not affect the verdict. With ``has_parts``, each
    criterion tests a separate part of the statement, so a result can be partly reproduced.
    """

    id: str
    statement: str
    source: Literal["result", "conjecture", "extension"]
    section: str
    metrics: Sequence[str]
    rule: Rule
    control: Case
    variations: Sequence[Case] = ()
    has_parts: bool = False

    def __post_init__(self) -> None:
        if self.control.rule or not set(self.control.substitutions) & set(self.metrics):
            raise ValueError(f"The control of {self.id} must replace a metric, and keep the rule.")

    @classmethod
    def from_criteria(cls, criteria: Sequence[Criterion], **fields: Any) -> Self:
        """Create a claim that holds if all ``criteria`` do."""
        names = list(dict.fromkeys(name for criterion in criteria for name in criterion.metrics))

        def apply_criteria(*values: Any) -> list[EvidenceRow]:
            metrics = dict(zip(names, values, strict=True))
            return [criterion.evaluate(metrics) for criterion in criteria]

        return cls(metrics=names, rule=apply_criteria, **fields)

    def evaluate(self, metrics: Metrics, convergence: Convergence | None = None) -> pd.DataFrame:
        """Return one row for each criterion of the test, the control and each variation.

        The verdict is the test's worst outcome. It is inconclusive if the control passes too, and
        not evaluated if a fit behind either has a false flag in ``convergence``.
        """
        test, flags = Case("", {}), convergence or {}
        if missing := self._find_missing_metrics(metrics, test, self.control):
            raise MissingMetricError(f"Claim {self.id} needs the missing metrics {missing}.")
        if reason := self._describe_unconverged_fits(flags, test, self.control):
            return self.skip(reason)
        rows = self._apply_rule(metrics, test, "test")
        control_rows = self._apply_rule(metrics, self.control, "control")
        outcome, control_outcome = map(_get_worst_outcome, (rows, control_rows))
        if outcome == control_outcome == PASS:
            outcome, reason = INCONCLUSIVE, "the control passes the rule too"
        for case in self.variations:
            is_missing = self._find_missing_metrics(metrics, case)
            if cause := "not run" if is_missing else self._describe_unconverged_fits(flags, case):
                row = {"role": "variation", "case": case.description, "statistic": cause}
                control_rows.append(row | {"outcome": NOT_EVALUATED})
            else:
                control_rows += self._apply_rule(metrics, case, "variation")
        positive, negative = VERDICTS["result" if self.source == "result" else "other"]
        verdict = {PASS: positive, FAIL: negative}.get(outcome, outcome)
        if verdict == NOT_REPRODUCED and self.has_parts and PASS in (r["outcome"] for r in rows):
            verdict = PARTLY_REPRODUCED
        return self._create_table(verdict, reason, control_outcome, rows + control_rows)

    def skip(self, reason: str) -> pd.DataFrame:
        """Return the single row of a claim that is not evaluated."""
        rows = [{"role": "test", "outcome": NOT_EVALUATED}]
        return self._create_table(NOT_EVALUATED, reason, NOT_EVALUATED, rows)

    def _get_metric_names(self, *cases: Case) -> list[str]:
        return [case.substitutions.get(name, name) for case in cases for name in self.metrics]

    def _find_missing_metrics(self, metrics: Metrics, *cases: Case) -> list[str]:
        return sorted(set(self._get_metric_names(*cases)) - set(metrics))

    def _describe_unconverged_fits(self, convergence: Convergence, *cases: Case) -> str:
        for name in self._get_metric_names(*cases):
            flags = np.asarray(convergence.get(name, []), bool)
            if not flags.all():
                return f"{(~flags).sum()} of {flags.size} fits behind '{name}' did not converge"
        return ""

    def _apply_rule(self, metrics: Metrics, case: Case, role: str) -> list[EvidenceRow]:
        rows = (case.rule or self.rule)(*(metrics[name] for name in self._get_metric_names(case)))
        return [{"role": role, "case": case.description} | row for row in rows]

    def _create_table(
        self, verdict: str, reason: str, control_outcome: str, rows: list[EvidenceRow]
    ) -> pd.DataFrame:
        labels = {"claim": self.id, "source": self.source, "section": self.section}
        labels |= {"statement": self.statement, "verdict": verdict, "reason": reason}
        labels |= {"control": self.control.description, "control_outcome": control_outcome}
        return pd.DataFrame([labels | row for row in rows], columns=[*labels, *ROW_COLUMNS])


def evaluate_claims(
    claims: Iterable[Claim],
    metrics: Metrics,
    skipped: Mapping[str, str] | None = None,
    convergence: Convergence | None = None,
) -> pd.DataFrame:
    """Return the evidence table. ``skipped`` maps a claim's id to its unmet requirement."""
    tables = [
        claim.skip(f"needs {skipped[claim.id]}")
        if skipped and claim.id in skipped
        else claim.evaluate(metrics, convergence)
        for claim in claims
    ]
    return pd.concat(tables, ignore_index=True)


def compute_interval(values: Iterable[float]) -> tuple[float, float, float]:
    """Return the mean of the finite ``values`` and its 95% t interval (NaN for a single value)."""
    sample = np.array(list(values), float)
    sample = sample[np.isfinite(sample)]
    if len(sample) < 2:
        return (sample[0] if len(sample) else np.nan), np.nan, np.nan
    return sample.mean(), *DescrStatsW(sample).tconfint_mean()


def evaluate_criterion(
    statistic: str, values: Iterable[float], *, above: float = -np.inf, below: float = np.inf
) -> EvidenceRow:
    """Apply :func:`evaluate_interval` to the t interval of ``values``, one for each seed."""
    return evaluate_interval(statistic, *compute_interval(values), above=above, below=below)


def evaluate_interval(
    statistic: str,
    estimate: float,
    low: float,
    high: float,
    *,
    above: float = -np.inf,
    below: float = np.inf,
) -> EvidenceRow:
    """Compare the interval ``low..high`` with the bounds ``above..below``.

    The outcome is a pass if the bounds contain it, and a failure if they exclude it.
    """
    if above < low and high < below:
        outcome = PASS
    elif high <= above or low >= below:
        outcome = FAIL
    else:
        outcome = INCONCLUSIVE
    bounds = {"above": above, "below": below}
    rule = " and ".join(
        f"{word} {bound:.3g}" for word, bound in bounds.items() if np.isfinite(bound)
    )
    row = {"statistic": statistic, "estimate": estimate, "low": low, "high": high}
    return row | {"rule": rule, "outcome": outcome}


def select_deciding_rows(evidence: pd.DataFrame) -> pd.DataFrame:
    """Keep each claim's first test row with the worst outcome, with the results listed first."""
    tests = evidence[evidence["role"] == "test"].reset_index(drop=True)
    severity = tests["outcome"].map(OUTCOMES.index)
    deciding = tests.loc[severity.groupby(tests["claim"], sort=False).idxmin()]
    ordered = deciding.sort_values("source", key=lambda s: s.map(SOURCES.index), kind="stable")
    return ordered.drop(columns=["role", "case", "outcome"])


def write_verdicts(
    chapter_paths: Iterable[PathLike], evidence_path: PathLike, verdicts_path: PathLike
) -> None:
    """Concatenate the chapters' evidence tables, and write them and their deciding rows."""
    evidence = pd.concat(map(pd.read_csv, chapter_paths))
    write_table(evidence_path, evidence)
    write_table(verdicts_path, select_deciding_rows(evidence))


def compare_with_published(evidence: pd.DataFrame, published: pd.DataFrame) -> pd.DataFrame:
    """Join the statistics of a rerun with the published ones.

    The tolerance is the sum of the two intervals' half-widths, plus 1% of the published value.
    Controls and variations are omitted; a table of version 0.1.0 has neither, and no ``role``.
    """
    tables = (t[t["role"] == "test"] if "role" in t else t for t in (evidence, published))
    tests = (table.dropna(subset="estimate") for table in tables)
    both = pd.merge(*tests, on=["claim", "statistic"], suffixes=("", "_published"))
    widths = [both[f"high{s}"] - both[f"low{s}"] for s in ("", "_published")]
    table = both[["claim", "statistic"]].assign(
        yours=both["estimate"],
        published=both["estimate_published"],
        tolerance=sum(w.fillna(0) for w in widths) / 2 + both["estimate_published"].abs() / 100,
    )
    return table.assign(within=(table["yours"] - table["published"]).abs() <= table["tolerance"])


def _get_worst_outcome(rows: Iterable[EvidenceRow]) -> str:
    return min((row["outcome"] for row in rows), key=OUTCOMES.index)
