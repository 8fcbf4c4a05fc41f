"""A trial list's summary, as printed in the terminal."""

from collections.abc import Sequence

from khromix_exp.cli.output import print_table
from khromix_exp.design import summary
from khromix_exp.design.config import Config
from khromix_exp.design.trial import Trial


def print_design(plan: Sequence[Trial], config: Config) -> None:
    cells, cards = summary.cell_counts(plan), summary.card_counts(plan)
    kinds = list(config.shares(config.blocks[0]))
    rows = [
        [task, transition, *(cells[task, transition, kind] for kind in kinds)]
        for task, transition in sorted({cell[:2] for cell in cells})
    ]
    print_table(["task", "transition", *kinds], rows, text_columns=2)
    words = [*config.colors, *config.neutral_words]
    rows = [[word, *(cards[word, ink] for ink in config.inks)] for word in words]
    print_table(["word \\ ink", *config.inks], rows, text_columns=1)
    practice, warmups = sum(t.practice for t in plan), sum(t.warmup for t in plan)
    mystery = sum(trial.congruency is None for trial in plan)
    print(
        f"Trials: {cells.total()} counted, {practice} practice, {warmups} warm-up, {mystery} "
        f"mystery.\nExpected length: about {summary.expected_minutes(plan, config):.0f} minutes, "
        "without instructions and breaks."
    )
