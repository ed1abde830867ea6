/* One companion against a wild creature or a trainer's team. */
#include "errand.h"

#define TOP_LEVEL 25
/* A trainer's creature is worth a whole level, and a wild one a third. */
#define POINTS_PER_LEVEL 3
enum { GOES_ON, WON, LOST, FLED };

static u8 points;
static u8 rest_area, rest_x, rest_y, rest_facing;

void set_level(u8 level) {
    game.own.level = level;
    game.own.max_hp = 10 + level + (level << 1);
}

/* Heals, and makes this the place to wake up in after a defeat. */
void rest_here(void) {
    game.own.hp = game.own.max_hp;
    rest_area = game.area;
    rest_x = game.x;
    rest_y = game.y;
    rest_facing = game.facing;
}

static void draw_health(const Creature *creature) {
    u8 own = creature == &game.own;
    u8 x = own ? 11 : 3, y = own ? 8 : 2, pixels = 0, tile;
    u8 palette = creature->hp > creature->max_hp >> 2 ? BAR_HEALTHY : BAR_LOW;
    int rest = ((u16)creature->hp << 6) - ((u16)creature->hp << 3);
    for (; rest > 0; rest -= creature->max_hp) pixels++;
    for (tile = 0; tile < 7; tile++) {
        u8 filled = pixels < 8 ? pixels : 8;
        put(x + tile, y, GLYPH_BAR + filled, palette);
        pixels -= filled;
    }
    if (own) print_number(11, 9, creature->hp);
}

static void draw_heading(const Creature *creature, u8 x, u8 y) {
    print(x, y, world.species[creature->species]);
    print(x + 7, y, "L");
    print_number(x + 8, y, creature->level);
    print(x, y + 1, "HP");
    draw_health(creature);
}

static void draw_field(void) {
    clear(0, 0, 20, TEXT_TOP);
    box(0, 0, 12, 5);
    box(8, 6, 12, 5);
    draw_heading(&game.foe, 1, 1);
    print(1, 3, "Type");
    print(6, 3, world.types[type_of(game.foe.species)]);
    draw_picture(1, game.foe.species, 13, 0);
    draw_heading(&game.own, 9, 7);
    print(13, 9, "/");
    print_number(14, 9, game.own.max_hp);
    draw_picture(0, game.own.species, 1, 5);
}

static void hurt(Creature *creature, u8 damage) {
    for (; damage && creature->hp; damage--) {
        creature->hp--;
        draw_health(creature);
        frame();
    }
}

static void attack(u8 move) {
    u8 foe_type = type_of(game.foe.species);
    u8 damage = game.own.level + 1 + (move == game.own.species);
    const char *report = "\1 uses\n\2.\nA fair hit.";
    if (world.beats[move] == foe_type) {
        damage <<= 1;
        report = "\1 uses\n\2.\nA mighty hit!";
    } else if (move != foe_type) {
        damage >>= 1;
        report = "\1 uses\n\2.\nA feeble hit...";
    }
    hurt(&game.foe, damage);
    first_word = game.companion;
    second_word = world.moves[move];
    say(report);
}

static void gain(u8 earned) {
    points += earned;
    if (points < POINTS_PER_LEVEL) return;
    points -= POINTS_PER_LEVEL;
    if (game.own.level == TOP_LEVEL) return;
    set_level(game.own.level + 1);
    game.own.hp += 3;
    draw_heading(&game.own, 9, 7);
    print_number(14, 9, game.own.max_hp);
    first_word = game.companion;
    say("\1 grows\nby a level!");
}

/* Says whether the choice took up the turn. */
static u8 fight(void) {
    u8 move;
    first_word = world.types[type_of(game.foe.species)];
    prompt("Foe is\n\1\ntype.");
    for (move = 0; move < TYPES; move++) offer(world.moves[move]);
    move = choose(12, TEXT_TOP);
    if (move == NONE) return 0;
    attack(move);
    return 1;
}

static u8 play_round(const Team *team) {
    u8 choice, acted = 0;
    first_word = game.companion;
    prompt("What will\n\1\ndo?");
    offer("FIGHT");
    offer("BAG");
    offer("RUN");
    choice = choose(9, TEXT_TOP);
    if (choice == 0) acted = fight();
    if (choice == 1) {
        acted = open_bag();
        draw_field();
    }
    if (choice == 2) {
        say(team->trainer ? "You cannot run\nfrom a match!" : "You got away.");
        if (!team->trainer) return FLED;
    }
    if (!acted) return GOES_ON;
    first_word = world.species[game.foe.species];
    if (!game.foe.hp) {
        clear(13, 0, 6, 6);
        say("The foe \1\nis worn out!");
        gain(team->trainer ? POINTS_PER_LEVEL : 1);
        return WON;
    }
    hurt(&game.own, (game.foe.level >> 1) + 1 + (roll() & 1));
    say("The foe \1\nstrikes back!");
    return game.own.hp ? GOES_ON : LOST;
}

static void send_out(const Team *team, u8 index) {
    u8 level = team->members[index].level;
    game.foe.species = team->members[index].species;
    game.foe.level = level;
    game.foe.hp = game.foe.max_hp = 4 + level + (level << 1);
    draw_field();
    if (!index) fade_in(SCENE_THEME);
    first_word = world.species[game.foe.species];
    second_word = team->trainer;
    say(team->trainer ? "\2\nsends out \1!" : "A wild \1\nleaps out!");
}

/* Says whether the player is still where the battle began. */
u8 battle(const Team *team) {
    u8 index, outcome = WON;
    open_scene();
    game.text[0] = 0;
    game.in_battle = team->trainer ? TRAINER_BATTLE : WILD_BATTLE;
    for (index = 0; index < team->size && outcome == WON; index++) {
        send_out(team, index);
        do outcome = play_round(team); while (outcome == GOES_ON);
    }
    first_word = game.companion;
    if (outcome == LOST) say("\1 is worn\nout! You hurry\nback for help.");
    fade_out();
    game.in_battle = 0;
    if (outcome != LOST) {
        show_area();
        return 1;
    }
    game.own.hp = game.own.max_hp;
    warp(rest_area, rest_x, rest_y, rest_facing);
    say("After a rest,\n\1 is fit\nagain.");
    close_boxes();
    return 0;
}
