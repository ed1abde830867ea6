"""Everything that Errand's people and signs say and do."""

from dataclasses import dataclass

from harness.games.engine.area import Manner
from harness.games.engine.art.figures import Figure
from harness.games.engine.dice import Dice
from harness.games.errand import script as do
from harness.games.errand.names import Names
from harness.games.errand.script import Ask, Battle, If, Role, Script
from harness.games.errand.state import Flag, Item

_, TEAL, GREEN, PURPLE, ORANGE, PINK, GREY, BROWN = range(8)  # blue is the hero's
_WAY_OUT = "Walk down, over the doormat, to go outside."
_HEALED = "Your companion is back to full health."


@dataclass(frozen=True)
class Story:
    opening: Script
    roles: dict[str, Role]
    notices: dict[str, str]
    crossings: dict[tuple[str, str], Script]  # run on the way from one map to another


def write_story(dice: Dice, names: Names, woods_way: str) -> Story:
    """`woods_way` is EAST or WEST."""
    too_dark: Script = ["It is pitch dark! You need a LAMP. Ask at the LODGE.", do.TURN_BACK, do.STOP]
    return Story(
        opening=[f"MUM: Up at last! {names.professor} wants you at the LAB.", _WAY_OUT],
        roles=_hometown(names, woods_way) | _north(dice, names) | _mountain(dice, names),
        notices=_notices(names),
        crossings={
            ("home", "hometown"): [do.mark(Flag.LEFT_HOME)],
            ("foothills", "lodge"): [do.mark(Flag.LODGE_ENTERED)],
            ("lodge", "foothills"): [If(Item.LAMP, [do.mark(Flag.LODGE_LEFT)])],
            ("foothills", "cave"): [If(Item.LAMP, [do.mark(Flag.CAVE_ENTERED)], too_dark)],
            ("cave", "summit"): [do.mark(Flag.CAVE_CROSSED)],
        },
    )


def _healer(clothes: int, greeting: str) -> Role:
    return Role(Figure.WOMAN, clothes, [greeting, do.HEAL, _HEALED])


def _chest(flag: Flag) -> Role:
    script: Script = [do.give(Item.TONIC), do.mark(flag), "You found a TONIC! It is in your BAG.", do.REGROUP]
    return Role(Figure.CHEST, BROWN, script, Manner.OBJECT, until=flag)


def _hometown(names: Names, woods_way: str) -> dict[str, Role]:
    town, market, woods, summit = (names.places[id] for id in ("hometown", "market", "woods", "summit"))
    errand = f"Fetch my PARCEL from the SHOP in {market}.|Take the road NORTH, then bring it back to me."
    # Once the parcel is delivered, nobody speaks of it again.
    onwards = f"Go and win the BADGE at the HALL on {summit}!|Leave town to the {woods_way}, through {woods}."
    welcome: Script = [
        f"{names.professor}: Ah! I have an errand for you.|You will need a companion. Pick one of these.",
        do.CHOOSE_STARTER,
        do.mark(Flag.STARTER),
        do.HEAL,
        errand,
    ]
    delivery: Script = [
        do.take(Item.PARCEL),
        do.mark(Flag.DELIVERED),
        "You hand over the PARCEL.|My new teapot! Thank you. You are ready for more.",
        onwards,
    ]
    waiting = [If(Item.PARCEL, delivery, [errand, If(Flag.PARCEL, ["Lost it? The SHOP will have another."])])]
    professor = [If(Flag.STARTER, [do.HEAL, If(Flag.DELIVERED, [onwards], waiting)], welcome)]

    first, second, third, fourth, fifth = names.password
    password = f"{first} {second}\n{third} {fourth}\n{fifth}"
    telling: Script = [
        f"{names.elder}: Wait! I have something to tell you.",
        "One day the guard of the HALL will want a password.",
        "It is five words. Remember them! The password is:",
        password,
        do.mark(Flag.PASSWORD_TOLD),
        "If you forget it, ask me again by the pond.",
        do.REGROUP,
    ]
    not_yet = [f"{names.elder}: Not without a companion!|See {names.professor} in the LAB first."]
    mum = [
        If(
            Flag.STARTER,
            ["MUM: Have a rest, both of you.", do.HEAL, _HEALED],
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
        do.mark(Flag.SCOUT),
        "SCOUT: You win! Go on through.",
        do.REGROUP,
    ]
    handing_over: Script = [
        f"For {names.professor}? Here it is.",
        do.give(Item.PARCEL),
        do.mark(Flag.PARCEL),
        do.HEAL,
        f"You put the PARCEL in your BAG.|Take it SOUTH, to the LAB in {town}.",
    ]
    reminder = [f"That PARCEL goes to the LAB in {town}."]
    sample = [
        If(
            Item.TONIC,
            ["Do come again!"],
            [do.give(Item.TONIC), "Have a free TONIC. It heals your companion."],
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
    """No word is judged until all five are in, so they cannot be guessed one at a time."""
    questions: list[Ask | If] = []
    for number, (word, menu) in enumerate(zip(names.password, names.menus, strict=True), 1):
        questions += [
            Ask(f"Word {number}\nof 5?", menu),
            If(menu.index(word), otherwise=[do.mark(Flag.WRONG_WORD)]),
        ]
    wrong = [
        f"GUARD: That is not the password.|{names.elder} knows it, far back in {names.places['hometown']}."
    ]
    right: Script = [do.mark(Flag.PASSWORD_GIVEN), "GUARD: That is it! In you go.", do.REGROUP]
    opening = "GUARD: Halt! Give me the password, word by word."
    return [opening, do.unmark(Flag.WRONG_WORD), *questions, If(Flag.WRONG_WORD, wrong, right)]


def _mountain(dice: Dice, names: Names) -> dict[str, Role]:
    kinds = dice.shuffled(range(3))
    rival: Script = [
        f"{names.rival}: After the BADGE too? Beat me first!",
        Battle(names.rival, ((3 + kinds[0], 5), (kinds[1], 6))),
        do.mark(Flag.RIVAL),
        f"{names.rival}: Bah! The LODGE is just NORTH. Go on.",
        do.REGROUP,
    ]
    lamp: Script = [do.give(Item.LAMP), "You will need this in the cave.|You put the LAMP in your BAG."]
    keeper: Script = [
        do.HEAL,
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
        do.mark(Flag.BADGE),
        do.FINISH,
    ]
    miner: Script = [
        "MINER: This is my ladder. Earn your way up it!",
        Battle("The MINER", ((5, 7), (3 + dice.between(0, 1), 8))),
        do.mark(Flag.MINER),
        "MINER: Fair enough. Up you go.",
        do.REGROUP,
    ]
    pupil: Script = [
        f"PUPIL: To face {names.leader}, you must beat me!",
        Battle("The PUPIL", ((3 + kinds[2], 9), (kinds[0], 10))),
        do.mark(Flag.PUPIL),
        "PUPIL: I have much to learn.",
        do.REGROUP,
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
