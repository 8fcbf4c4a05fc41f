"""What is said at the table."""

from typing import Final

PLAYER: Final = "You"
BOTS: Final = ("Fox", "Tiger", "Panda", "Zebra", "Rabbit")

PAUSE: Final = "pause"
# Stands for any speech at all, where the words do not matter.
ANYTHING: Final = "anything"
# The table's verdict that a sound was no answer.
NOBODY: Final = "nobody"
# Players' own keys: far apart, and at first those that no command or standard colour has.
PLAYER_KEYS: Final = "xmeluvdjqztfhciasn"
COMMANDS: Final = (
    *("color", "name", "see", "swap", "pass", "inverse", "skip", "active", "winnings"),
    *("next", "start", "again", "quit", "resume", "rules", "yes", "no", PAUSE),
    *(bot.lower() for bot in BOTS),
)

GREETING: Final = "greeting"
SILLY_ANSWERS: Final = ("banana", "seven", "maybe", "tuesday")
SILLY_QUESTIONS: Final = (
    "What do clouds eat for breakfast?",
    "How many socks fit in a volcano?",
    "What is the moon's middle name?",
    "Where do Mondays go in winter?",
    "What does a triangle smell like?",
    "Who taught the fish to whistle?",
    "What is a snail's top secret?",
    "When is a sandwich fully grown?",
)
