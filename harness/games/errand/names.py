"""What a seed calls things, its password, and which type beats which."""

from dataclasses import dataclass

from harness.games.engine.dice import Dice

# The guard asks for one word from each list. None of them is used anywhere else in the game.
PASSWORD_WORDS = (
    ("TWO", "THREE", "FIVE", "SEVEN", "NINE", "TWELVE"),
    ("SLEEPY", "BRAVE", "GRUMPY", "JOLLY", "CLEVER", "HUNGRY"),
    ("BLUE", "GREEN", "PINK", "SILVER", "PURPLE", "YELLOW"),
    ("OTTERS", "GOATS", "BADGERS", "HERONS", "TOADS", "RABBITS"),
    ("DANCE", "WHISTLE", "SWIM", "KNIT", "JUGGLE", "SNEEZE"),
)
_STEMS = "ALDER ASH BRIAR CLOVER ELM FERN HAZEL HOLLY LARCH MOSS NETTLE REED ROWAN SEDGE THYME YARROW"
_PEOPLE = "ABNER BRAM CORIN DELL EDDA FINCH GALEN HOBB IVO JORY KESTER LUDO MABRY NOLL ORLA PERRIN QUILL TOVE"
# By species: the halves of its name.
_CREATURES = (
    ("SOL EMB GLO PYR", "KIT FOX PUP RUF"),
    ("DEW FOG NIM VAP", "LET PIP SEL BOB"),
    ("TOR PEB COB MAR", "TLE DOM NUB GUS"),
    ("LUM FLI ZIN RAY", "OTH BEE WIG FLY"),
    ("HAZ DRI WIS MUR", "JEL LOO MOP ULA"),
    ("GRU BOL CRA FLA", "NOK DUM GOR BLE"),
)


@dataclass(frozen=True)
class Names:
    places: dict[str, str]  # by map id
    professor: str
    elder: str
    rival: str
    leader: str
    species: tuple[str, ...]
    password: tuple[str, ...]
    menus: tuple[tuple[str, ...], ...]  # the guard's, one for each word of the password
    beats: tuple[int, ...]  # by type, the type that it hits hardest


def make_names(dice: Dice) -> Names:
    home, meadow, market, woods, hills, summit = dice.shuffled(_STEMS.split())[:6]
    professor, elder, rival, leader = dice.shuffled(_PEOPLE.split())[:4]
    places = {
        "home": "your HOME",
        "hometown": home + dice.pick(("BY", "TON", "LEY")),
        "lab": "the LAB",
        "meadow": f"{meadow} MEADOW",
        "market": market + dice.pick(("FORD", "HAM", "BURY")),
        "shop": "the SHOP",
        "woods": f"{woods} WOODS",
        "foothills": f"{hills} HILLS",
        "lodge": "the LODGE",
        "cave": f"{hills} CAVE",
        "summit": f"{summit} PEAK",
        "hall": "the HALL",
    }
    return Names(
        places=places,
        professor=f"DR. {professor}",
        elder=f"OLD {elder}",
        rival=rival,
        leader=leader,
        species=tuple("".join(dice.pick(half.split()) for half in halves) for halves in _CREATURES),
        password=tuple(dice.pick(words) for words in PASSWORD_WORDS),
        menus=tuple(tuple(dice.shuffled(words)) for words in PASSWORD_WORDS),
        beats=dice.pick(((1, 2, 0), (2, 0, 1))),
    )
