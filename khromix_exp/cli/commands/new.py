"""`khromix new`."""

from pathlib import Path
from typing import Annotated

import typer


def new(
    name: Annotated[str | None, typer.Argument(help="A preset. Without one, list them.")] = None,
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="Where the copy goes.")
    ] = None,
) -> None:
    """Copy a preset study, with its table and pictures, to edit as your own."""
    from khromix_exp.design.loading import PRESETS, copy_preset, preset_path

    if name is None:
        for preset in PRESETS:
            first_line = preset_path(preset).read_text(encoding="utf-8").partition("\n")[0]
            print(f"{preset:14}{first_line.removeprefix('# ')}")
        return
    config = copy_preset(name, folder or Path(name))
    print(f'Wrote {config}. Edit it, and check it with: khromix design "{config}"')
