/* Full-screen pictures: the choice of a companion, and the ending. */
#include "errand.h"

#define STARTING_LEVEL 5

u8 type_of(u8 species) {
    return species < TYPES ? species : species - TYPES;
}

/* Leaves the screen white and empty, to be drawn on and faded in. */
void open_scene(void) {
    fade_out();
    hide_sprites(0);
    clear(0, 0, 20, 18);
}

void draw_picture(u8 slot, u8 picture, u8 x, u8 y) {
    u8 tile = 128, row, column;
    u8 palette = picture == BADGE_PICTURE ? 0 : type_of(picture);
    load_picture(slot, picture);
    while (slot--) tile += 36;
    for (row = 0; row < 6; row++)
        for (column = 0; column < 6; column++) put(x + column, y + row, tile++, palette);
}

void choose_starter(void) {
    u8 species, x = 0;
    open_scene();
    for (species = 0; species < TYPES; species++, x += 7) {
        draw_picture(species, species, x, 0);
        print(x, 7, world.species[species]);
        print(x, 9, world.types[species]);
    }
    fade_in(SCENE_THEME);
    prompt("Who will\ngo with\nyou?");
    do {
        for (species = 0; species < TYPES; species++) offer(world.species[species]);
        species = choose(10, TEXT_TOP);
    } while (species == NONE);
    set_level(STARTING_LEVEL);
    game.own.hp = game.own.max_hp;
    game.own.species = species;
    first_word = world.species[species];
    copy_text(game.companion, first_word);
    say("\1 joins you!");
    fade_out();
    show_area();
}

void show_ending(void) {
    open_scene();
    print(6, 1, "THE  END");
    draw_picture(0, game.own.species, 3, 4);
    draw_picture(1, BADGE_PICTURE, 11, 4);
    fade_in(SCENE_THEME);
    game.mode = MODE_TEXT;
    prompt("The BADGE is yours\nand your errand is\nover. Well done!");
    for (;;) frame();
}
