"""Writes Errand's story for a seed: its names, its password, and all that its people and signs say and do."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from harness.games.engine.art import Figure
from harness.games.engine.rom import Manner
from harness.games.engine.seeds import Dice
from harness.games.errand.adapter import Flag, Item

# The story's little language, which cartridges/errand/script.c runs.
#
# A script is a list of commands, and a bare string is a line of dialogue.

COLUMNS, LINES = 18, 3


class Op(IntEnum):
    """An instruction that cartridges/errand/script.c runs."""

    END = 0
    SAY = auto()
    ASK = auto()
    JUMP = auto()
    IF_FLAG = auto()
    IF_ITEM = auto()
    IF_ANSWER = auto()
    SET = auto()
    UNSET = auto()
    GIVE = auto()
    TAKE = auto()
    WARP = auto()
    PUSH = auto()
    REGROUP = auto()
    HEAL = auto()
    BATTLE = auto()
    STARTER = auto()
    FINISH = auto()


@dataclass(frozen=True)
class Do:
    """A command that is one instruction with its arguments."""

    op: Op
    arguments: tuple[int, ...] = ()


@dataclass(frozen=True)
class If:
    """A command that branches on a set flag, an item in the bag, or the index of the last answer."""

    condition: Flag | Item | int
    then: "Script" = ()
    otherwise: "Script" = ()


@dataclass(frozen=True)
class Ask:
    """A command that shows a question with a menu."""

    question: str
    options: tuple[str, ...]


@dataclass(frozen=True)
class Battle:
    """A command that starts a trainer's battle. A defeat ends the script."""

    trainer: str
    team: tuple[tuple[int, int], ...]  # species and level


Script = Sequence[str | Do | If | Ask | Battle]


@dataclass(frozen=True)
class Role:
    """A person's looks and script, wherever the seed puts them."""

    figure: Figure
    clothes: int
    script: Script
    manner: Manner = Manner.STANDS
    after: Flag | None = None
    until: Flag | None = None

    def present(self, flags: frozenset[Flag]) -> bool:
        """Return True if the person is on the map when these flags are set."""
        return (self.after is None or self.after in flags) and self.until not in flags


STOP = Do(Op.END)
TURN_BACK = Do(Op.PUSH)
REGROUP = Do(Op.REGROUP)  # a fade, behind which people come and go as the flags now say
HEAL = Do(Op.HEAL)
CHOOSE_STARTER = Do(Op.STARTER)
FINISH = Do(Op.FINISH)


def _mark(flag: Flag) -> Do:
    """Return the command that sets a flag."""
    return Do(Op.SET, (flag,))


def _unmark(flag: Flag) -> Do:
    """Return the command that clears a flag."""
    return Do(Op.UNSET, (flag,))


def give(item: Item, count: int = 1) -> Do:
    """Return the command that puts an item in the bag."""
    return Do(Op.GIVE, (item, count))


def _take(item: Item) -> Do:
    """Return the command that takes an item from the bag."""
    return Do(Op.TAKE, (item,))


def paginate(speech: str) -> str:
    """Wrap speech to the text box. A bar starts a new page, and so does a full box."""
    pages = []
    for passage in speech.split("|"):
        lines = [line for part in passage.split("\n") for line in textwrap.wrap(part.strip(), COLUMNS)]
        pages += ["\n".join(lines[at : at + LINES]) for at in range(0, len(lines), LINES)]
    return "\f".join(pages)


# The names.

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
    """The names that a seed gives to things, with its password and which type beats which."""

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
    """Draw a world's names and password."""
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


# The story itself.

_, TEAL, GREEN, PURPLE, ORANGE, PINK, GREY, BROWN = range(8)  # clothes; only the hero wears blue
_WAY_OUT = "Walk down, over the doormat, to go outside."
_HEALED = "Your companion is back to full health."


@dataclass(frozen=True)
class Story:
    """The scripts of one world."""

    opening: Script
    roles: dict[str, Role]
    notices: dict[str, str]
    crossings: dict[tuple[str, str], Script]  # run on the way from one map to another


def write_story(dice: Dice, names: Names, woods_way: str) -> Story:
    """Return a world's story. `woods_way` is EAST or WEST, the way from the town to the woods."""
    too_dark: Script = ["It is pitch dark! You need a LAMP. Ask at the LODGE.", TURN_BACK, STOP]
    return Story(
        opening=[f"MUM: Up at last! {names.professor} wants you at the LAB.", _WAY_OUT],
        roles=_hometown(names, woods_way) | _north(dice, names) | _mountain(dice, names),
        notices=_notices(names),
        crossings={
            ("home", "hometown"): [_mark(Flag.LEFT_HOME)],
            ("foothills", "lodge"): [_mark(Flag.LODGE_ENTERED)],
            ("lodge", "foothills"): [If(Item.LAMP, [_mark(Flag.LODGE_LEFT)])],
            ("foothills", "cave"): [If(Item.LAMP, [_mark(Flag.CAVE_ENTERED)], too_dark)],
            ("cave", "summit"): [_mark(Flag.CAVE_CROSSED)],
        },
    )


def _healer(clothes: int, greeting: str) -> Role:
    return Role(Figure.WOMAN, clothes, [greeting, HEAL, _HEALED])


def _chest(flag: Flag) -> Role:
    script: Script = [give(Item.TONIC), _mark(flag), "You found a TONIC! It is in your BAG.", REGROUP]
    return Role(Figure.CHEST, BROWN, script, Manner.OBJECT, until=flag)


def _hometown(names: Names, woods_way: str) -> dict[str, Role]:
    town, market, woods, summit = (names.places[id] for id in ("hometown", "market", "woods", "summit"))
    errand = f"Fetch my PARCEL from the SHOP in {market}.|Take the road NORTH, then bring it back to me."
    # Once the parcel is delivered, nobody speaks of it again.
    onwards = f"Go and win the BADGE at the HALL on {summit}!|Leave town to the {woods_way}, through {woods}."
    welcome: Script = [
        f"{names.professor}: Ah! I have an errand for you.|You will need a companion. Pick one of these.",
        CHOOSE_STARTER,
        _mark(Flag.STARTER),
        HEAL,
        errand,
    ]
    delivery: Script = [
        _take(Item.PARCEL),
        _mark(Flag.DELIVERED),
        "You hand over the PARCEL.|My new teapot! Thank you. You are ready for more.",
        onwards,
    ]
    waiting = [If(Item.PARCEL, delivery, [errand, If(Flag.PARCEL, ["Lost it? The SHOP will have another."])])]
    professor = [If(Flag.STARTER, [HEAL, If(Flag.DELIVERED, [onwards], waiting)], welcome)]

    first, second, third, fourth, fifth = names.password
    password = f"{first} {second}\n{third} {fourth}\n{fifth}"
    telling: Script = [
        f"{names.elder}: Wait! I have something to tell you.",
        "One day the guard of the HALL will want a password.",
        "It is five words. Remember them! The password is:",
        password,
        _mark(Flag.PASSWORD_TOLD),
        "If you forget it, ask me again by the pond.",
        REGROUP,
    ]
    not_yet = [f"{names.elder}: Not without a companion!|See {names.professor} in the LAB first."]
    mum = [
        If(
            Flag.STARTER,
            ["MUM: Have a rest, both of you.", HEAL, _HEALED],
            ["MUM: Off to the LAB with you!", _WAY_OUT],
        )
    ]
    porter = [f"This road is shut until {names.professor} says otherwise.|Ask at the LAB."]
    return {
        "mum": Role(Figure.WOMAN, ORANGE, mum),
        "professor": Role(Figure.ELDER, TEAL, professor),
        "aide": Role(
            Figure.MAN,
            GREEN,
            ["Each type of move hits one type of foe twice as hard.|Which? Try them and see!"],
        ),
        "elder": Role(Figure.ELDER, GREY, [If(Flag.STARTER, telling, not_yet)], until=Flag.PASSWORD_TOLD),
        "elder_resting": Role(
            Figure.ELDER,
            GREY,
            [f"{names.elder}: Once more, then. The password is:", password],
            after=Flag.PASSWORD_TOLD,
        ),
        "porter": Role(Figure.GUARD, ORANGE, porter, until=Flag.DELIVERED),
        "child": Role(
            Figure.WOMAN, PINK, [f"I love {town}!|Press START to see your TEAM and your BAG."], Manner.ROAMS
        ),
    }


def _north(dice: Dice, names: Names) -> dict[str, Role]:
    town = names.places["hometown"]
    match: Script = [
        "SCOUT: Nobody gets past me without a match!",
        Battle("The SCOUT", ((dice.between(3, 5), 4),)),
        _mark(Flag.SCOUT),
        "SCOUT: You win! Go on through.",
        REGROUP,
    ]
    handing_over: Script = [
        f"For {names.professor}? Here it is.",
        give(Item.PARCEL),
        _mark(Flag.PARCEL),
        HEAL,
        f"You put the PARCEL in your BAG.|Take it SOUTH, to the LAB in {town}.",
    ]
    reminder = [f"That PARCEL goes to the LAB in {town}."]
    sample = [
        If(
            Item.TONIC,
            ["Do come again!"],
            [give(Item.TONIC), "Have a free TONIC. It heals your companion."],
        )
    ]
    clerk = [If(Flag.DELIVERED, sample, [If(Item.PARCEL, reminder, handing_over)])]
    return {
        "scout": Role(Figure.GUARD, GREEN, match, until=Flag.SCOUT),
        "scout_beaten": Role(
            Figure.GUARD, GREEN, ["SCOUT: A mighty hit does twice the harm."], after=Flag.SCOUT
        ),
        "picnicker": Role(Figure.WOMAN, PURPLE, ["I like this spot, and I am staying. Walk round me."]),
        "runner": Role(
            Figure.MAN,
            ORANGE,
            ["Wild creatures hide in tall grass.|You can always RUN from them."],
            Manner.ROAMS,
        ),
        "painter": Role(Figure.ELDER, GREEN, ["The way home is quicker. Just hop down the ledges."]),
        "idler": Role(Figure.MAN, BROWN, ["In your way? There is room to go round."]),
        "stroller": Role(Figure.MAN, PURPLE, ["The SHOP has its name on the roof."], Manner.ROAMS),
        "nurse": _healer(PINK, "NURSE: Let me see to your companion."),
        "clerk": Role(Figure.MAN, TEAL, clerk),
        "shopper": Role(Figure.WOMAN, GREEN, ["Mind what you TOSS from your BAG. It is gone at once."]),
    }


def _gate(names: Names) -> Script:
    """Return the guard's script. No word is judged until all five are in, so none can be guessed alone."""
    questions: list[Ask | If] = []
    for number, (word, menu) in enumerate(zip(names.password, names.menus, strict=True), 1):
        questions += [
            Ask(f"Word {number}\nof 5?", menu),
            If(menu.index(word), otherwise=[_mark(Flag.WRONG_WORD)]),
        ]
    wrong = [
        f"GUARD: That is not the password.|{names.elder} knows it, far back in {names.places['hometown']}."
    ]
    right: Script = [_mark(Flag.PASSWORD_GIVEN), "GUARD: That is it! In you go.", REGROUP]
    opening = "GUARD: Halt! Give me the password, word by word."
    return [opening, _unmark(Flag.WRONG_WORD), *questions, If(Flag.WRONG_WORD, wrong, right)]


def _mountain(dice: Dice, names: Names) -> dict[str, Role]:
    kinds = dice.shuffled(range(3))
    rival: Script = [
        f"{names.rival}: After the BADGE too? Beat me first!",
        Battle(names.rival, ((3 + kinds[0], 5), (kinds[1], 6))),
        _mark(Flag.RIVAL),
        f"{names.rival}: Bah! The LODGE is just NORTH. Go on.",
        REGROUP,
    ]
    lamp: Script = [give(Item.LAMP), "You will need this in the cave.|You put the LAMP in your BAG."]
    keeper: Script = [
        HEAL,
        "KEEPER: Welcome! Your companion is rested now.",
        If(Item.LAMP, otherwise=lamp),
        "The cave is NORTH, right behind this LODGE.",
    ]
    team = tuple(
        (3 * (level < 15) + kind, level)
        for kind, level in zip(dice.shuffled(kinds), (13, 14, 15), strict=True)
    )
    leader: Script = [
        f"{names.leader}: I lead this HALL.|Beat all three of mine, and the BADGE is yours!",
        Battle(names.leader, team),
        f"{names.leader}: Well fought. Take the BADGE!",
        _mark(Flag.BADGE),
        FINISH,
    ]
    miner: Script = [
        "MINER: This is my ladder. Earn your way up it!",
        Battle("The MINER", ((5, 7), (3 + dice.between(0, 1), 8))),
        _mark(Flag.MINER),
        "MINER: Fair enough. Up you go.",
        REGROUP,
    ]
    pupil: Script = [
        f"PUPIL: To face {names.leader}, you must beat me!",
        Battle("The PUPIL", ((3 + kinds[2], 9), (kinds[0], 10))),
        _mark(Flag.PUPIL),
        "PUPIL: I have much to learn.",
        REGROUP,
    ]
    coach = [f"{names.leader} has one creature of each type.|Match your move to each, or you will not last."]
    return {
        "rival": Role(Figure.MAN, PURPLE, rival, until=Flag.RIVAL),
        "woods_chest": _chest(Flag.WOODS_CHEST),
        "cave_chest": _chest(Flag.CAVE_CHEST),
        "hiker": Role(
            Figure.GUARD, BROWN, ["The cave is a maze.|Look for a ladder on its NORTH side."], Manner.ROAMS
        ),
        "keeper": Role(Figure.WOMAN, BROWN, keeper),
        "guard": Role(Figure.GUARD, TEAL, _gate(names), until=Flag.PASSWORD_GIVEN),
        "guard_aside": Role(
            Figure.GUARD, TEAL, ["GUARD: In you go, and good luck."], after=Flag.PASSWORD_GIVEN
        ),
        "medic": _healer(PINK, "NURSE: What a climb! Rest here a moment."),
        "climber": Role(Figure.MAN, GREEN, ["See the NURSE before you try the HALL."], Manner.ROAMS),
        "coach": Role(Figure.MAN, ORANGE, coach),
        "miner": Role(Figure.GUARD, ORANGE, miner, until=Flag.MINER),
        "pupil": Role(Figure.MAN, GREY, pupil, until=Flag.PUPIL),
        "leader": Role(Figure.WOMAN, PURPLE, leader),
    }


def _notices(names: Names) -> dict[str, str]:
    places = names.places
    return {
        "manual": "A handbook: Face someone and press A to talk.",
        "radio": f"The radio: Fine weather today on {places['summit']}.",
        "machine": "It hums and blinks.",
        "types": "Creatures come in three types: SUN, MIST and STONE.",
        "wares": "Jars, string and tins of tea.",
        "caving": "Lost in a maze? Keep one hand on the wall.",
        "statue": f"{places['summit']} HALL\nLeader: {names.leader}",
        "locked": "It is locked. Nobody is in.",
        "hometown": f"{places['hometown']}\nA good place to start from.",
        "north_road": f"NORTH:\n{places['meadow']} and {places['market']}",
        "woods_road": f"This way to {places['woods']} and {places['summit']}",
        "ledges": f"{places['meadow']}|You can hop down a ledge, but never climb up one.",
        "market": f"{places['market']}\nThe SHOP is at the top of the town.",
        "woods": f"{places['woods']}\nThe way out is on the NORTH side.",
        "lodge": "The LODGE\nRest here, and borrow a LAMP.",
        "cave": f"{places['cave']}\nThe way to {places['summit']}",
        "summit": f"{places['summit']}\nHome of the HALL and its BADGE.",
    }
