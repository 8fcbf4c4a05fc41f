"""The most that one analysis takes. docs/analysis.md lists these."""

from typing import Final

from khromix_exp.errors import KhromixError

LIMITS: Final = {
    "MB of tables": 500,
    "MB in a workbook or JSON file, unpacked": 200,
    "files or sessions": 50_000,
    "rows": 5_000_000,
    "columns": 5_000,
    "participants": 100_000,
    "tasks": 12,
    "--by groups": 50,
    "levels of a factor": 50,
}


def check_limit(what: str, count: float, where: object, advice: str = "Give fewer.") -> None:
    if count > LIMITS[what]:
        raise KhromixError(
            f"{where}: {count:,.0f} {what}, and the limit is {LIMITS[what]:,}. {advice}"
        )
