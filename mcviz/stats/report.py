"""Results as text: numbers rounded to their error, the statistics table, and its copies as text, CSV and LaTeX."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from mcviz.core.draws import Draws, Interval, Remedy
from mcviz.core.spec import Finding
from mcviz.stats import verdict
from mcviz.stats.summary import Summary

MISSING = "–"
_RESOLVED = 1.5  # Rows. A thinned trace cannot tell a shorter τ from none.


@dataclass(frozen=True)
class Column:
    title: str
    help: str = ""  # One sentence, for the tooltip.
    numeric: bool = True
    width: int = 9  # Characters to reserve, so that live columns hold still.
    folded: bool = False  # The window shows it only once the table is unfolded.
    plain: str = ""  # Its title until then.


@dataclass(frozen=True)
class Row:
    cells: Sequence[str]
    key: str = ""  # The quantity that clicking the row selects.
    help: str = ""
    warning: bool = False  # Its last cell says why not to trust it.
    colour: str = ""  # Of its run in the plots, if the table has several.


@dataclass(frozen=True)
class Table:
    """Results as text cells: shown in the window, printed by commands, and copied."""

    columns: Sequence[Column]
    rows: Sequence[Row]


_Folded = partial(Column, folded=True)
COLUMNS = (
    Column("quantity", "What is being averaged: click a row to see its diagnostics.", False, 14),
    Column("mean", "The average over all chains after burn-in, rounded to its Monte Carlo error.", width=10,
           plain="estimate"),
    Column("± MCSE", "The Monte Carlo standard error: how far this mean typically is from the true one.", width=8,
           plain="± error"),
    _Folded("sd", "The spread of single draws, which does not shrink as the run goes on.", width=7),
    _Folded("2.5%", "One draw in forty lies below this.", width=7),
    _Folded("50%", "The median: half of the draws lie below this.", width=7),
    _Folded("97.5%", "One draw in forty lies above this.", width=7),
    _Folded("τ", "The autocorrelation time: how many steps are worth one independent draw.", width=5),
    Column("ESS", "The bulk effective sample size: how many independent draws would find the centre as well.", width=6,
           plain="effective draws"),
    _Folded("tail ESS", "How many independent draws would find the 5% and 95% quantiles as well.", width=6),
    _Folded("ESS/s", "Effective draws for each second of sampling: the fair way to compare samplers.", width=6),
    _Folded("R̂", "Compares the halves of all chains, by rank: it tends to 1 when they agree.", width=5),
    Column("exact", "The true mean, where it is known.", width=10),
    _Folded("gap", "Mean minus exact, in MCSEs: within ±2 nineteen times in twenty.", width=5),
    Column("status", "Only an estimate that is “ok” has an error bar.", False, 13),
)  # fmt: skip


def _exponent(value: float, digits: int) -> int:
    """The power of ten of the first digit, once rounded to `digits` figures."""
    return int(f"{value:.{digits - 1}e}".partition("e")[2])


def number(value: float | None, error: float | None = None, digits: int = 2) -> str:
    """`value` to the place of the error's `digits`-th figure; without an error, to at most six figures."""
    if value is None or not math.isfinite(value):
        return MISSING
    if not error or not math.isfinite(error):
        text = f"{value + 0.0:.6g}"
    else:
        first = _exponent(value or error, 15)  # A float holds 15 digits.
        place = max(_exponent(error, digits) - digits + 1, first - 15)
        value = round(value, -place) + 0.0
        if place > 5 or (place < -7 and first < -4):  # Too many zeros to count.
            text = f"{value:.{max(0, _exponent(value, 15) - place)}e}" if value else "0"
        else:
            text = f"{value:.{max(0, -place)}f}"
    return re.sub(r"e\+?(-?)0*", r"e\1", text).replace("-", "−")


def estimate(value: float | None, error: float | None) -> str:
    """Such as "6.491 ± 0.012"."""
    if value is None or not error or not (math.isfinite(value) and math.isfinite(error)):
        return number(value)
    return f"{number(value, error)} ± {number(error, error)}"


def count(value: float | None) -> str:
    """A positive size to three figures: "0.11", "49.0", "8130", "12.3k", "4.56M"."""
    if value is None:
        return MISSING
    value = float(f"{value:.3g}")
    if 1e4 <= value < 1e15:
        thousands = _exponent(value, 3) // 3
        return number(value / 1000**thousands, value / 1000**thousands, 3) + " kMGT"[thousands]
    return f"{value:.2f}" if value < 1 else number(value, value, 1 if value >= 1e15 else 3)


def _gap(gap: float | None) -> str:
    if gap is None:
        return MISSING
    return ("−" if gap <= -0.05 else "+") + (f"{abs(gap):.1f}" if abs(gap) < 99.95 else count(abs(gap)))


def advice(summary: Summary, remedies: Sequence[Remedy] = ()) -> str:
    """Why there is no error bar, and what to do about it. `remedies` are named with their settings."""
    cures = [f"run about {summary.more_steps:,} more steps"] if summary.more_steps else []
    for remedy in remedies if curable(summary) else ():
        cures.append(f"{remedy.label[0].lower()}{remedy.label[1:]} ({remedy.settings})")
    told = ", or ".join(cures[1:] + cures[:1] if summary.more_steps and summary.status in verdict.WRONG else cures)
    return f"{summary.reason} {told[:1].upper()}{told[1:]}." if told else summary.reason


def curable(summary: Summary) -> bool:
    """Whether a better sampler could bring an error bar."""
    return summary.status not in (verdict.OK, verdict.HEAVY_TAILS, verdict.NOT_FINITE, verdict.TOO_RARE)


def summary_row(name: str, label: str, summary: Summary, help: str = "", thin: int = 1, errors: bool = False) -> Row:
    """With `errors`, the ends of the interval have theirs."""
    s = summary
    bound = "≤ " if thin > 1 and s.tau and s.tau < _RESOLVED * thin else ""
    rough = s.sd / 10 if s.sd else None  # The sd and quantiles show the spread to about three figures.
    error = s.mcse or rough or (abs(s.mean) / 10 if s.mean and s.sd is None and s.draws > 1 else None)
    ends = [(s.q025, None), (s.q975, None)] if s.lower is None else [(s.lower, s.lower_mcse), (s.upper, s.upper_mcse)]
    lower, upper = (estimate(end, own) if errors and own else number(end, s.sd, 3) for end, own in ends)
    cells = (
        label, number(s.mean, error), number(s.mcse, s.mcse), number(s.sd, s.sd, 3),
        lower, number(s.q50, s.sd, 3), upper,
        bound + count(s.tau), *map(count, (s.ess_bulk, s.ess_tail, s.ess_per_second)),
        MISSING if s.rhat is None else f"{s.rhat:.3f}" if s.rhat < 9.9995 else count(s.rhat),
        number(s.exact, s.mcse), _gap(s.gap), s.status,
    )  # fmt: skip
    return Row(cells, name, f"{help} {advice(s)}".strip(), s.status != "ok")


def percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def columns_for(interval: Interval) -> Sequence[Column]:
    """The usual ones, with the two ends of this interval."""
    if interval == Interval():
        return COLUMNS
    level, width = interval.level, 16 if interval.asked else 7
    ends = []
    for side, share in (("from", (1 - level) / 2), ("to", (1 + level) / 2)):
        if interval.highest:
            title, meaning = f"{percent(level)} HDI {side}", f"An end of the shortest interval with {percent(level)}"
        else:
            title, meaning = percent(share), f"Below this lie {percent(share)}"
        meaning += f" of the draws{', and its Monte Carlo error' * interval.asked}."
        ends.append(Column(title, meaning, width=width, folded=not interval.asked))
    return (*COLUMNS[:4], ends[0], COLUMNS[5], ends[1], *COLUMNS[7:])


def summary_table(draws: Draws, summary: Mapping[str, Summary]) -> Table:
    """A row for each summary, labelled as the draws' quantities are."""
    named, shown = draws.declared, (draws.trace.thin, draws.interval.asked)
    rows = [summary_row(key, named[key].label, summary[key], named[key].help, *shown) for key in summary]
    return Table(columns_for(draws.interval), rows)


def finding_rows(findings: Mapping[str, Finding]) -> list[Row]:
    """Those that are numbers, in the columns of a summary. A table that is taken elsewhere must stand alone."""
    rows = []
    for key, one in findings.items():
        if one.value is not None or one.exact is not None:
            value = one.value if one.mcse or one.value is None else float(f"{one.value:.{one.figures}g}")
            cells = {"quantity": one.label, "mean": number(value, one.mcse), "± MCSE": number(one.mcse, one.mcse)}
            cells |= {"exact": number(one.exact, one.mcse), "status": one.note or verdict.OK * bool(one.mcse)}
            rows.append(Row([cells.get(column.title, MISSING) for column in COLUMNS], f"finding {key}"))
    return rows


def finding_value(finding: Finding) -> str:
    as_it_is = finding.mcse or finding.value is None
    return estimate(finding.value if as_it_is else float(f"{finding.value:.{finding.figures}g}"), finding.mcse)


def finding_text(finding: Finding) -> str:
    """Such as "P(θ < 0.2) = 0.9512 ± 0.0041 (exact 0.9531)"."""
    remarks = [] if finding.exact is None else [f"exact {number(finding.exact, finding.mcse)}"]
    remarks += [finding.note] if finding.note else []
    if finding.value is None:
        return f"{finding.label}: {'; '.join(reversed(remarks)) if finding.note else '; '.join(['unknown', *remarks])}"
    text = f"{finding.label} = {finding_value(finding)}"
    return f"{text} ({'; '.join(remarks)})" if remarks else text


def _lines(table: Table) -> list[Sequence[str]]:
    return [[column.title for column in table.columns], *(row.cells for row in table.rows)]


def _printable(text: str) -> str:
    """Users' text on one line, with nothing that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def as_text(table: Table) -> str:
    """Aligned columns, for a terminal or a message."""
    lines = [[_printable(cell) for cell in line] for line in _lines(table)]
    widths = [max(map(_width, cells)) for cells in zip(*lines, strict=True)]

    def padded(cell: str, column: Column, width: int) -> str:
        padding = " " * (width - _width(cell))
        return padding + cell if column.numeric else cell + padding

    return "\n".join("  ".join(map(padded, line, table.columns, widths)).rstrip() for line in lines)


def spreadsheet_safe(text: str) -> str:
    """Text that a spreadsheet will show and not run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


_NUMBER = re.compile(r"([−+-]?\d[\d.]*)(?:e([−+-]?\d+)|([kMGT]))?")


def _plain(cell: str, column: Column) -> str:
    """A cell as programs read it: numbers in ASCII, and nothing for a missing one."""
    if column.numeric and cell == MISSING:
        return ""
    if column.numeric and (match := _NUMBER.fullmatch(cell)):
        text = f"{float(match[1].replace('−', '-')) * 1000 ** ' kMGT'.index(match[3]):.0f}" if match[3] else cell
        return text.replace("−", "-").removeprefix("+")
    return spreadsheet_safe(cell)


def _for_programs(column: Column, cells: Sequence[str]) -> list[list[str]]:
    """A column with its title on top: two columns if it holds estimates with their errors, or intervals."""
    title = column.title.removeprefix("± ")
    parts = {title: list(cells)}
    if column.numeric:
        title += ", %" if any(cell.endswith("%") for cell in cells) else ""
        cells = [re.sub(r"(?<=\d)(,(?=\d{3})|%)", "", cell) for cell in cells]
        parts = {title: cells}
        for sign, titles in ((" ± ", (title, f"{title} MCSE")), (" to ", (f"{title} from", f"{title} to"))):
            if any(sign in cell for cell in cells):
                parts = {name: [cell.partition(sign)[2 * i] for cell in cells] for i, name in enumerate(titles)}
    return [[spreadsheet_safe(name), *(_plain(_printable(c), column) for c in part)] for name, part in parts.items()]


def as_csv(table: Table) -> str:
    cells = ([row.cells[j] for row in table.rows] for j in range(len(table.columns)))
    columns = [part for parts in map(_for_programs, table.columns, cells) for part in parts]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(zip(*columns, strict=True))
    return text.getvalue()


_GREEK = {c: unicodedata.name(c).split()[-1].lower().replace("lamda", "lambda") for c in "αβγδεζηθικλμνξπρστυφχψω"}
_GREEK |= {c: _GREEK[c.lower()].title() for c in "ΓΔΘΛΞΠΣΦΨΩ"}
_SIGNS = {"±": "pm", "×": "times", "≤": "leq", "≥": "geq", "≈": "approx", "√": "surd", "∞": "infty", "→": "to",
          "⟨": "langle", "⟩": "rangle", "·": "cdot"}  # fmt: skip
_LATEX = str.maketrans(
    {c: rf"\{c}" for c in "&%$#_{}"}
    | {c: f"${c}$" for c in "<>|"}
    | {c: rf"$\{name}$" for c, name in (_GREEK | _SIGNS).items()}
    | {c: f"$_{unicodedata.normalize('NFKC', c)}$" for c in "₀₁₂₃₄₅₆₇₈₉ₙᵢ"}
    | {c: f"$^{unicodedata.normalize('NFKC', c)}$" for c in "⁰¹²³⁴⁵⁶⁷⁸⁹"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "−": "$-$", MISSING: "--"}
    | {"[": "{[}", "*": "{*}"}  # At the start of a row, either would join the line break before it.
)


def _latex(cell: str, column: Column) -> str:
    if column.numeric and (match := _NUMBER.fullmatch(cell)):
        power = match[2] or (match[3] and 3 * " kMGT".index(match[3]))
        return (rf"${match[1]}\times10^{{{power}}}$" if power else f"${match[1]}$").replace("−", "-")
    return _printable(cell).translate(_LATEX).replace("R̂", r"$\hat{R}$")


def as_latex(table: Table) -> str:
    """A `tabular` that needs no packages."""
    head, *body = (" & ".join(map(_latex, line, table.columns)) + r" \\" for line in _lines(table))
    alignment = "".join("r" if column.numeric else "l" for column in table.columns)
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"]
    return "\n".join(lines)


FORMATS = {".csv": ("CSV", as_csv), ".tex": ("LaTeX", as_latex), ".txt": ("text", as_text)}
