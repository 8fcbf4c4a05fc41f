"""One CSV with a row for each trial, and its codebook."""

from pathlib import Path

import pandas as pd

from khromix_exp.errors import KhromixError
from khromix_exp.export.codebook import describe
from khromix_exp.export.study import Study, check_outside_sessions, copy_audio
from khromix_exp.files import durable
from khromix_exp.files.tables import write_table, writing
from khromix_exp.store.layout import SessionFolder


def codebook_of(out: Path) -> Path:
    return out.with_name(f"{out.stem}_codebook.csv")


def _audio_of(out: Path) -> Path:
    return out.with_name(f"{out.stem}_audio")


def check_csv_out(out: Path, *, audio: bool, overwrite: bool) -> None:
    with writing(out):
        if out.is_dir() or out.suffix.lower() in (".xlsx", ".xls", ".tsv", ".json"):
            raise KhromixError(f"--out {out} must name a CSV file, such as study.csv.")
        check_outside_sessions(out)
        for path in (out, codebook_of(out), *[_audio_of(out)] * audio):
            check_outside_sessions(path)
            if path.exists() and not overwrite:
                raise KhromixError(f"{path} exists. Choose another --out, or give --overwrite.")


def write_csv(study: Study, out: Path, *, audio: bool, decimal_comma: bool) -> None:
    trials = study.trials
    with writing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        if audio:
            places = [
                SessionFolder.of(Path(_audio_of(out).name), person, session).path.as_posix()
                for person, session in trials[["participant", "session"]].to_numpy()
            ]
            trials = trials.assign(audio=copy_audio(study, out.parent, pd.Series(places)))
        else:
            trials = trials.drop(columns="audio")
        entries = {
            name: describe(name, study.dataset.info_columns, study.from_table)
            for name in trials.columns
        }
        codebook = pd.DataFrame(
            [
                [
                    name,
                    entry.description,
                    entry.unit,
                    "; ".join(map(" = ".join, entry.levels.items())),
                ]
                for name, entry in entries.items()
            ],
            columns=["column", "description", "unit", "values"],
        )
        for table, path in ((trials, out), (codebook, codebook_of(out))):
            with durable.replacing(path) as draft:
                write_table(table, draft, decimal_comma=decimal_comma)
