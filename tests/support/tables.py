"""Small studies from a table."""

from khromix_exp.design.loading import load_config

ITEMS = """word,ink,relation,Word Freq,soa
SKY,red,associated,007,-100
SKY,green,associated,1.50,0
LEMON,blue,associated,NA,200
DESK,red,unrelated,=1+1,-100
DESK,green,unrelated,"a, ""b"" c",0
####,blue,unrelated,+++,200
"""
STIMULI = """
[stimuli]
table = "items.csv"
answer = "ink"
factors = ["relation"]
"""
WORD = """
[[stimuli.show]]
text = "{word}"
color = "{ink}"
"""
PATCH_AND_WORD = """
[[stimuli.show]]
patch = "{ink}"

[[stimuli.show]]
text = "{word}"
start_ms = "{soa}"
"""
SEMANTIC = """
[[effects]]
name = "semantic"
factor = "relation"
difference = ["associated", "unrelated"]
"""
KEYS = "keys = { red = 'd', green = 'f', blue = 'j' }"


def write_study(folder, settings="", show=WORD, items=ITEMS, stimuli=STIMULI):
    """`settings` goes first, so it may hold dotted keys and inline tables."""
    (folder / "items.csv").write_text(items, encoding="utf-8")
    (path := folder / "study.toml").write_text(f"{settings}\n{stimuli}\n{show}", encoding="utf-8")
    return path


def table_config(folder, *arguments, **options):
    return load_config(write_study(folder, *arguments, **options))
