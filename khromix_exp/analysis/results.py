"""One analysis: its tables, each computed when first asked for."""

from functools import cached_property

import pandas as pd

from khromix_exp.analysis import caveats, conditions, distributions, reliability
from khromix_exp.analysis.clean import REASONS, screen
from khromix_exp.analysis.coding import by_columns, code_trials, natural
from khromix_exp.analysis.dataset import Dataset
from khromix_exp.analysis.effects import Contrasts
from khromix_exp.analysis.importers.hints import Hints
from khromix_exp.analysis.people import people_table
from khromix_exp.analysis.sensitivity import sensitivity_table
from khromix_exp.analysis.settings import Settings
from khromix_exp.store.points import POINTS_COLUMNS


class Results:
    """An analysis's results. Each table is the file of its name; docs/analysis.md explains them.

    The columns given as `by` come first in each, and `simulated` comes last.
    """

    def __init__(self, dataset: Dataset, settings: Settings, hints: Hints) -> None:
        self._dataset, self._settings, self._hints = dataset, settings, hints
        self._by = by_columns(dataset.trials, settings.by)
        coded, self._groups = code_trials(dataset.trials, self._by)
        self._screening = screen(coded, settings)
        self._contrasts = Contrasts(coded)
        self._times, self._errors = self._screening.times(), self._screening.errors()

    @property
    def simulated(self) -> bool:
        """Whether the data come from no person."""
        return self._dataset.simulated

    @cached_property
    def effects(self) -> pd.DataFrame:
        """The group's effects on reaction time, for each task and transition."""
        return self._public(self._effects)

    @cached_property
    def error_effects(self) -> pd.DataFrame:
        """The same on error rates, in percentage points."""
        return self._public(self._contrasts.group_table(self._errors, "pct"))

    @cached_property
    def participants(self) -> pd.DataFrame:
        """A row for each participant, with a column for each effect."""
        return self._public(self._people)

    @cached_property
    def participant_effects(self) -> pd.DataFrame:
        """A row for each participant, task, transition and effect."""
        return self._public(self._participant_effects)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Each participant's means in each task x congruency x transition."""
        return self._public(self._cells)

    @cached_property
    def conditions(self) -> pd.DataFrame:
        """The group's means in those cells, with the shares flagged and unrecognized."""
        return self._public(conditions.condition_table(self._cells))

    @cached_property
    def anova(self) -> pd.DataFrame:
        """Repeated-measures ANOVAs of times and errors, with the Greenhouse-Geisser correction."""
        return self._public(self._anova)

    @cached_property
    def delta(self) -> pd.DataFrame:
        """The Stroop effect at five quantiles of reaction time."""
        return self._public(distributions.delta_table(self._screening))

    @cached_property
    def conditional_accuracy(self) -> pd.DataFrame:
        """Accuracy in five bins of reaction time."""
        return self._public(distributions.accuracy_table(self._screening))

    @cached_property
    def reliability(self) -> pd.DataFrame:
        """Split-half reliability by permutation."""
        return self._public(reliability.split_half_table(self._contrasts, self._times))

    @cached_property
    def retest(self) -> pd.DataFrame:
        """Test-retest ICCs between people's first two sessions."""
        return self._public(reliability.retest_table(self._contrasts, self._times))

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """The effects under other trimming, and with and without flagged trials."""
        return self._public(sensitivity_table(self._screening, self._contrasts))

    @cached_property
    def exclusions(self) -> pd.DataFrame:
        """How many rows of the input were kept, and how many were left out for each reason."""
        counts = self.trials["excluded"].value_counts()
        rows = [("kept", counts.get("", 0), "counts toward reaction times")]
        rows += [(name, counts[name], text) for name, text in REASONS.items() if name in counts]
        table = pd.DataFrame(rows, columns=["reason", "trials", "meaning"])
        table.insert(2, "share_pct", 100 * table["trials"] / len(self.trials))
        return table.assign(simulated=int(self.simulated))

    @cached_property
    def points(self) -> pd.DataFrame:
        """Points for each block, beside those of perfect play."""
        return self._public(self._points)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Every row of the input. `excluded` is the reason why it does not count, or ""."""
        trials = self._dataset.trials.drop(columns=["kind", "own"])
        return trials.assign(excluded=self._screening.reasons())

    @cached_property
    def notes(self) -> list[str]:
        """What these data cannot tell, and who was excluded."""
        notes = [
            *caveats.about_people(self._people),
            *caveats.about_effects(self._effects, self._people),
            *caveats.about_anova(self._anova, self._people),
            *caveats.about_distributions(self._effects, self.delta),
        ]
        if (
            self._confound
            and self._effects["n"][self._effects["effect"].eq("sequence_effect")].any()
        ):
            notes.append(self._confound)
        return list(dict.fromkeys(notes))

    @property
    def reading(self) -> list[str]:
        """How the input was read: which column is which, and in what unit."""
        return list(self._dataset.reading)

    @cached_property
    def _effects(self) -> pd.DataFrame:
        return self._contrasts.group_table(self._times, "ms")

    @cached_property
    def _participant_effects(self) -> pd.DataFrame:
        return self._contrasts.participant_table(self._times, self._errors)

    @cached_property
    def _cells(self) -> pd.DataFrame:
        return conditions.cell_table(self._screening)

    @cached_property
    def _anova(self) -> pd.DataFrame:
        return conditions.anova_table(self._cells)

    @cached_property
    def _people(self) -> pd.DataFrame:
        names = [name for name in self._dataset.info_columns if name not in self._by]
        info = self._dataset.trials[names]
        return people_table(self._screening, info, self._participant_effects, self._points)

    @cached_property
    def _points(self) -> pd.DataFrame:
        """A block that lies in several groups is listed in each."""
        sessions = sorted(self._dataset.sessions, key=lambda own: natural(own.info["participant"]))
        scored = [session.points for session in sessions if len(session.points)]
        if not scored:
            return pd.DataFrame(columns=["group_number", *POINTS_COLUMNS])
        coded, keys = self._screening.trials, POINTS_COLUMNS[:3]
        blocks = self._dataset.trials[keys].astype(str).assign(group_number=coded["group_number"])
        points = pd.concat(scored, ignore_index=True)
        places = (
            points[keys]
            .astype(str)
            .reset_index()
            .merge(blocks[coded["in_design"]].drop_duplicates())
        )
        return points.iloc[places["index"]].assign(group_number=places["group_number"].to_numpy())

    @cached_property
    def _confound(self) -> str | None:
        if not self._effects["effect"].eq("stroop").any():
            return None
        sessions = self._dataset.sessions
        return caveats.sequence_confound(sessions, bool(sessions) and not self._dataset.files)

    def _public(self, table: pd.DataFrame) -> pd.DataFrame:
        """Put the `by` values in place of the group's number, and label simulated results."""
        table = table.reset_index(drop=True)
        labels = self._groups.iloc[table.pop("group_number").to_numpy(dtype=int)].reset_index(
            drop=True
        )
        # Points have a session and a block of their own.
        labels = labels.drop(
            columns=table.columns.intersection(["session", "block"]), errors="ignore"
        )
        labels = labels.rename(columns=lambda name: f"by_{name}" if name in table else name)
        texts = dict.fromkeys(table.select_dtypes("category").columns, str)
        return pd.concat([labels, table.astype(texts)], axis=1).assign(
            simulated=int(self.simulated)
        )
