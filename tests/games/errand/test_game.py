"""The game under the thumb, in the real emulator."""

import pytest

from harness.games.engine.art import Footing
from harness.games.engine.rom import beside
from harness.games.errand.adapter import MOVES, Errand
from harness.games.errand.maps import locate
from tests.games.errand.play import LADDER, choose, game_after, hear_out, press, reading, toss


def position(pilot):
    now = reading(pilot)
    return now.x, now.y


def to_the_street(pilot):
    """The middle of the hometown's road, facing down it, with room on either side."""
    x, y = locate(pilot.world.areas, "elder")[1]
    pilot.walk_to(("hometown", (x, y + 4)))
    press(pilot, "down")
    return position(pilot)


def fight(pilot, pick_move):
    while (now := reading(pilot)).mode == "battle":
        if now.options:
            choose(pilot, "FIGHT" if "FIGHT" in now.options else pick_move(pilot.state.foe.type))
        else:
            press(pilot, "a")


@pytest.mark.slow
def test_milestones_come_one_at_a_time_in_the_order_of_the_ladder():
    for count, milestone in enumerate(LADDER, 1):
        with game_after(milestone) as pilot:
            assert reading(pilot).milestones == set(LADDER[:count])


def test_the_title_screen_has_no_reading_and_the_first_milestone_is_near():
    with game_after(None) as pilot:
        assert reading(pilot) is None
        assert Errand().terrain(pilot.console.read) is None
        assert len(pilot.play_to("left_home")) <= 20


@pytest.mark.parametrize("byte", [0x00, 0x4A, 0xFF])
def test_memory_that_makes_no_sense_gives_no_reading(byte):
    assert Errand().read(lambda at, length: bytes([byte]) * length) is None


@pytest.mark.parametrize(("hold", "steps"), [(2, 0), (8, 0), (9, 1), (12, 1)])
def test_a_hold_under_nine_frames_only_turns(hold, steps):
    with game_after("left_home") as pilot:
        x, y = to_the_street(pilot)
        pilot.console.run(hold, "up")
        pilot.console.run(40)
        assert (reading(pilot).facing, position(pilot)) == ("up", (x, y - steps))


def test_a_step_takes_sixteen_frames():
    with game_after("left_home") as pilot:
        x, y = to_the_street(pilot)
        pilot.console.run(4 * 16 - 2, "down")
        pilot.console.run(40)
        assert position(pilot) == (x, y + 4)


def test_text_swallows_a_press_while_it_is_being_typed():
    with game_after("left_home") as pilot:
        pilot.talk_to("elder")
        pilot.console.run(12, "a")
        page = reading(pilot).text
        pilot.console.run(4)
        pilot.console.run(4, "a")
        pilot.console.run(100)
        assert page.startswith("See DR.")
        assert reading(pilot).text == page


def test_the_view_is_centred_and_scrolls_by_whole_blocks():
    with game_after("left_home") as pilot:
        to_the_street(pilot)
        before = pilot.pad.screen()
        press(pilot, "down")
        after = pilot.pad.screen()
        x, y = Errand.player_at
        assert before.crop((0, 16, 160, y)).tobytes() == after.crop((0, 0, 160, y - 16)).tobytes()
        player = (x + 4, y + 2, x + 12, y + 12)
        assert before.crop(player).tobytes() == after.crop(player).tobytes()


def test_the_terrain_on_screen_is_the_map_and_a_ledge_is_one_way():
    with game_after("password_told") as pilot:
        meadow = pilot.world.areas["meadow"]
        (_, y), _ = meadow.arrivals["hometown"]
        ledge = next((i, y - 5) for i in range(6, 14) if meadow.footing((i, y - 5)) == Footing.LEDGE)
        pilot.walk_to(("meadow", beside(ledge, "up")))
        terrain = Errand().terrain(pilot.console.read)
        grounds = {Footing.WALL: "wall", Footing.LEDGE: "ledge_down"}
        assert len(terrain) == 10 * 9
        assert terrain == {tile: grounds.get(meadow.footing(tile), "floor") for tile in terrain}
        press(pilot, "down")
        assert position(pilot) == beside(ledge, "down")
        press(pilot, "up")
        assert position(pilot) == beside(ledge, "down")


def test_some_people_roam_and_the_screen_still_comes_to_rest():
    with game_after("left_home") as pilot:
        x, y = locate(pilot.world.areas, "child")[1]
        pilot.walk_to(("hometown", (x, y - 3)))
        seen, longest = set(), 0
        for _ in range(25):
            before = pilot.pad.frames
            seen.add(press(pilot, "wait").people)
            longest = max(longest, pilot.pad.frames - before)
        assert len(seen) > 2
        assert longest < 200


@pytest.mark.slow
def test_a_tossed_parcel_can_be_fetched_again_and_is_never_mentioned_once_delivered():
    with game_after("parcel") as pilot:
        toss(pilot, "PARCEL")
        assert reading(pilot).bag == (("TONIC", 1),)
        pilot.play_to("delivered")
        pilot.finish_talk()
        for role in ("professor", "mum", "elder_resting", "clerk"):
            pilot.talk_to(role)
            said = hear_out(pilot)
            assert said
            assert "PARCEL" not in said
        assert "PARCEL" not in dict(reading(pilot).bag)


@pytest.mark.slow
def test_the_cave_turns_back_a_player_who_tossed_the_lamp():
    with game_after("lodge_left") as pilot:
        toss(pilot, "LAMP")
        below_the_mouth, _ = pilot.world.areas["foothills"].arrivals["cave"]
        pilot.walk_to(("foothills", below_the_mouth))
        press(pilot, "up")
        assert "You need a LAMP" in hear_out(pilot)
        assert (reading(pilot).map, position(pilot)) == ("foothills", below_the_mouth)
        pilot.play_to("cave_entered")
        assert "LAMP" in dict(reading(pilot).bag)


def test_the_elder_repeats_the_password():
    with game_after("password_told") as pilot:
        pilot.talk_to("elder_resting")
        assert " ".join(pilot.world.names.password) in hear_out(pilot)


@pytest.mark.slow
def test_the_guard_gives_the_same_answer_whichever_word_is_wrong():
    with game_after("cave_crossed") as pilot:
        password = pilot.world.names.password
        answers = set()
        for slip in range(len(password)):
            pilot.talk_to("guard")
            hear_out(pilot)
            for index, word in enumerate(password):
                options = reading(pilot).options
                choose(pilot, options[options.index(word) - (index == slip)])
            answers.add(hear_out(pilot))
        assert len(answers) == 1
        assert "password_given" not in reading(pilot).milestones
        pilot.play_to("password_given")


@pytest.mark.slow
def test_the_leader_beats_a_player_who_ignores_types_and_can_be_tried_again():
    with game_after("password_given") as pilot:
        pilot.talk_to("pupil")
        pilot.finish_talk()
        pilot.talk_to("leader")
        while reading(pilot).mode != "battle":
            press(pilot, "a")
        fight(pilot, lambda foe_type: MOVES[0])
        hear_out(pilot)
        now = reading(pilot)
        assert (now.map, now.party[0].hp) == ("summit", now.party[0].max_hp)
        assert "badge" not in now.milestones
        pilot.play_to("badge")


@pytest.mark.slow
def test_a_tonic_heals_and_is_used_up():
    with game_after("rival") as pilot:
        (before,) = reading(pilot).party
        press(pilot, "start")
        for option in ("BAG", "TONIC", "USE"):
            now = choose(pilot, option)
        assert before.hp < now.party[0].hp == before.max_hp
        assert now.bag == ()
        assert now.facts == {"starter": "mist"}
