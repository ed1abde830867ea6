/* Who is on the map, and the wandering of those who roam. */
#include "errand.h"

/* All roamers move together and seldom, so that the screen is at rest most of the time. */
#define ROAM_PERIOD 150

static u8 clock;

void gather_people(void) {
    const Person *person = area->people;
    Actor *actor = game.actors;
    u8 count;
    game.actor_count = 0;
    clock = 0;
    for (count = area->people_count; count; count--, person++) {
        if ((person->after && !game.flags[person->after]) || game.flags[person->until]) continue;
        actor->x = person->x;
        actor->y = person->y;
        actor->facing = person->facing;
        actor->pixels_left = 0;
        actor->person = person;
        actor++;
        game.actor_count++;
    }
}

Actor *actor_at(u8 x, u8 y) {
    Actor *actor = game.actors;
    u8 count;
    for (count = game.actor_count; count; count--, actor++)
        if (actor->x == x && actor->y == y) return actor;
    return 0;
}

/* A roamer keeps within one block of where it started. */
static void roam(Actor *actor) {
    u8 facing = roll() & 3;
    u8 x = actor->x + step_x[facing], y = actor->y + step_y[facing];
    actor->facing = facing;
    if ((u8)(x - actor->person->x + 1) > 2 || (u8)(y - actor->person->y + 1) > 2) return;
    if (block_at(x, y)->ground != FLOOR || spot_at(x, y) || actor_at(x, y)) return;
    if (x == game.x && y == game.y) return;
    actor->x = x;
    actor->y = y;
    actor->pixels_left = 16;
}

/* Advances them by one frame, and says whether anyone may need drawing again. */
u8 move_people(void) {
    Actor *actor = game.actors;
    u8 count;
    if (++clock < ROAM_PERIOD) return 0;
    for (count = game.actor_count; count; count--, actor++) {
        if (actor->pixels_left) actor->pixels_left--;
        else if (clock == ROAM_PERIOD && actor->person->manner == ROAMS) roam(actor);
    }
    if (clock == ROAM_PERIOD + 16) clock = 0;
    return 1;
}

/* Lets anyone in mid-step arrive, before a box opens. */
void settle_people(void) {
    game.mode = MODE_BUSY;
    while (clock >= ROAM_PERIOD) {
        move_people();
        draw_sprites();
        frame();
    }
}
