"""A trial list's summary, as printed in the terminal."""

from collections import Counter
from collections.abc import Sequence

from khromix_exp.cli.output import print_table
from khromix_exp.design import summary
from khromix_exp.design.config import Config
from khromix_exp.design.plan_checks import sides
from khromix_exp.design.stimuli import Stimuli
from khromix_exp.design.templates import cell
from khromix_exp.design.trial import Trial, counted


def print_design(plan: Sequence[Trial], config: Config) -> None:
    if config.stimuli:
        _print_levels(plan, config, config.stimuli)
    else:
        _print_cards(plan, config)
    practice, warmups = sum(t.practice for t in plan), sum(t.warmup for t in plan)
    mystery = f", {sum(not trial.expected for trial in plan)} mystery" * (not config.stimuli)
    group = f"Group: {plan[0].assigned_group}.\n" * bool(config.order.groups)
    print(
        f"{group}Trials: {len(counted(plan))} counted, {practice} practice, {warmups} warm-up"
        f"{mystery}.\nExpected length: about {summary.expected_minutes(plan, config):.0f} minutes, "
        "without instructions and breaks."
    )


def _print_levels(plan: Sequence[Trial], config: Config, stimuli: Stimuli) -> None:
    trials = counted(plan)
    named = ["block_name"] * any(trial.block_name for trial in trials)
    factors = list(dict.fromkeys([*named, *(stimuli.factors or ["expected"])]))
    cells = Counter(tuple(cell(trial.columns, name) for name in factors) for trial in trials)
    print_table([*factors, "trials"], [[*key, n] for key, n in sorted(cells.items())], len(factors))
    rows = [
        [effect.name, " - ".join(effect.difference), *map(len, sides(effect, trials))]
        for effect in config.effects
    ]
    if rows:
        print_table(["effect", "difference", "trials in the first", "in the second"], rows, 2)


def _print_cards(plan: Sequence[Trial], config: Config) -> None:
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
