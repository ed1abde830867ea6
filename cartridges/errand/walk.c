/* The main loop: the player's steps, and what they lead to. */
#include "errand.h"

#define FRAMES_TO_TURN 8

__at(0xC100) Game game;
static const u8 direction_keys[4] = {KEY_DOWN, KEY_UP, KEY_LEFT, KEY_RIGHT};
static const u8 hop_heights[8] = {3, 6, 8, 9, 9, 8, 5, 2};
static u8 wild_steps;

const Spot *spot_at(u8 x, u8 y) {
    const Spot *spot = area->spots;
    u8 count;
    for (count = area->spot_count; count; count--, spot++)
        if (spot->x == x && spot->y == y) return spot;
    return 0;
}

void warp(u8 index, u8 x, u8 y, u8 facing) {
    fade_out();
    game.started = 0; /* until the map and the position agree again */
    load_area(index);
    game.x = x;
    game.y = y;
    game.facing = facing;
    gather_people();
    game.started = STARTED;
    show_area();
}

static void idle(void) {
    if (move_people()) draw_sprites();
    frame();
}

/* `hop` is 0 on the ground, and 1 or 2 for the halves of a jump. */
static void glide(u8 hop) {
    game.mode = MODE_BUSY;
    game.x += step_x[game.facing];
    game.y += step_y[game.facing];
    for (stride = 16; stride;) {
        stride--;
        if (hop) lift = hop_heights[(hop << 2) - 1 - (stride >> 2)];
        if (hop == 2 && !stride) lift = 0;
        move_people();
        draw_sprites();
        draw_margin(stride);
        frame();
    }
}

void step(void) {
    glide(0);
}

static void meet_wildlife(void) {
    static Team wild;
    if (++wild_steps < area->wild_gap || roll() & 3) return;
    wild_steps = 0;
    wild.size = 1;
    do wild.members[0].species = roll() & 3; while (wild.members[0].species == TYPES);
    wild.members[0].species += TYPES;
    wild.members[0].level = area->wild_level + (roll() & 1);
    settle_people();
    battle(&wild);
}

static void walk(u8 direction) {
    u8 x = game.x + step_x[direction], y = game.y + step_y[direction];
    u8 ground = block_at(x, y)->ground, frames;
    const Spot *spot;
    if (direction != game.facing) {
        game.facing = direction;
        draw_sprites();
        for (frames = 0; frames < FRAMES_TO_TURN; frames++) {
            idle();
            if (!(held & direction_keys[direction])) return;
        }
    }
    if (ground == LEDGE && direction == DOWN && !actor_at(x, y + 1)) {
        glide(1);
        glide(2);
    } else if (ground == WALL || ground == LEDGE || actor_at(x, y)) {
        /* Without this a blocked press could turn into a step half way, as a roamer moves off. */
        for (frames = 0; frames < 16 && held; frames++) idle();
        return;
    } else {
        step();
    }
    spot = spot_at(game.x, game.y);
    if (spot) run_script(spot->script);
    else if (ground == WILD) meet_wildlife();
}

static void interact(void) {
    u8 x = game.x + step_x[game.facing], y = game.y + step_y[game.facing];
    Actor *actor = actor_at(x, y);
    const Spot *spot = spot_at(x, y);
    if (actor) {
        settle_people();
        if (actor->person->manner != OBJECT) actor->facing = game.facing ^ 1;
        draw_sprites();
        run_script(actor->person->script);
    } else if (spot && block_at(x, y)->ground == WALL) {
        run_script(spot->script);
    }
}

void main(void) {
    u8 direction;
    show_title();
    dice = world.dice;
    game.own.species = NONE;
    run_script(world.opening);
    for (;;) {
        game.mode = MODE_WORLD;
        for (direction = 0; direction < 4 && !(held & direction_keys[direction]); direction++) {}
        if (direction < 4) {
            walk(direction);
            continue;
        }
        idle();
        if (pressed & KEY_A) interact();
        else if (pressed & KEY_START) start_menu();
    }
}
