/* The main loop: the clerk walks along the quay, from each person to the next. */
#include "ledger.h"

#define START_X 4
#define QUAY_Y 4
#define STRIP_SHIFT 56 /* pixels by which the view moves, to leave the clerk above a page */
#define HINT_PALETTE 4

__at(0xC100) Game game;
#define host (game.actors[0])
static u8 stop;

static void begin_day(void) {
    fade_out();
    stop = 0;
    game.x = START_X;
    game.y = QUAY_Y;
    game.facing = RIGHT;
    show_area();
}

static void step(void) {
    game.x++;
    for (stride = 16; stride;) {
        stride--;
        draw_sprites();
        draw_margin(stride);
        frame();
    }
}

static void await_walk(void) {
    print_row(16, HINT_PALETTE, "Press RIGHT to walk");
    print_row(17, HINT_PALETTE, "to the next person.");
    game.mode = MODE_WORLD;
    do frame(); while (!(held & KEY_RIGHT));
    game.mode = MODE_BUSY;
    draw_view();
}

static void walk_to_host(void) {
    if (stop == area->people_count) begin_day();
    host.person = area->people + stop++;
    host.x = host.person->x;
    host.y = QUAY_Y;
    host.facing = LEFT;
    game.actor_count = 1;
    while (game.x + 1 != host.x) step();
}

static void show_strip(void) {
    u8 index;
    for (index = 0; index < 16; index += 4) SPRITES[index] -= STRIP_SHIFT;
    scroll_y += STRIP_SHIFT;
}

static void see_host_indoors(void) {
    draw_view();
    host.y--;
    host.facing = UP;
    for (host.pixels_left = 16; host.pixels_left;) {
        host.pixels_left--;
        draw_sprites();
        frame();
    }
    game.actor_count = 0;
    draw_sprites();
}

void main(void) {
    show_title();
    open_book();
    load_area(0);
    begin_day();
    game.started = STARTED;
    for (;;) {
        await_walk();
        walk_to_host();
        show_strip();
        show_pages();
        see_host_indoors();
    }
}
