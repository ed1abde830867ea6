/* The map and the people on it, as seen with the player four blocks from the top and the left. */
#include "engine.h"

#define MIRRORED 0x20

const Area *area;
const s8 step_x[4] = {0, 0, -1, 1}, step_y[4] = {1, -1, 0, 0};
u8 stride; /* pixels left of the player's step */
u8 lift;   /* pixels above the ground, in a hop */
static const u8 *rows[MAX_ROWS];
static u8 next_sprite;

void load_area(u8 index) {
    const u8 *cell;
    const Block *blocks = world.blocks;
    u8 *ground = TERRAIN, x, y;
    game.area = index;
    area = world.areas + index;
    game.width = area->width;
    game.height = area->height;
    copy_text(game.place, area->name);
    cell = area->cells;
    for (y = 0; y < game.height; y++) {
        rows[y] = cell;
        for (x = game.width; x; x--) *ground++ = blocks[*cell++].ground;
    }
}

static u8 clamp(u8 value, u8 size) {
    if (value & 0x80) return 0;
    return value < size ? value : size - 1;
}

/* The edge of a map repeats for ever, so a road that leaves it is seen to go on. */
const Block *block_at(u8 x, u8 y) {
    return world.blocks + rows[clamp(y, game.height)][clamp(x, game.width)];
}

static void draw_block(u8 x, u8 y) {
    put_block(x, y, block_at(x, y));
}

static void draw_around(u8 margin) {
    u8 x, y;
    u8 left = game.x - 4 - margin, right = game.x + 6 + margin, bottom = game.y + 5 + margin;
    for (y = game.y - 4 - margin; y != bottom; y++)
        for (x = left; x != right; x++) draw_block(x, y);
}

void draw_view(void) {
    draw_around(0);
}

/* One block beyond the screen is kept drawn. A step renews that margin a block each frame. */
void draw_margin(u8 index) {
    if (index >= 12) return;
    switch (game.facing) {
    case DOWN: draw_block(game.x - 5 + index, game.y + 5); break;
    case UP: draw_block(game.x - 5 + index, game.y - 5); break;
    case LEFT: draw_block(game.x - 5, game.y - 5 + index); break;
    default: draw_block(game.x + 6, game.y - 5 + index);
    }
}

static u8 pixel(u8 block, s8 direction, u8 pixels_left) {
    block <<= 4;
    if (direction > 0) return block - pixels_left;
    return direction ? block + pixels_left : block;
}

/* A sprite is six poses of four tiles: down, up and left, standing and then in mid-step. */
static void draw_figure(u8 x, u8 y, u8 tile, u8 attributes, u8 facing, u8 pixels_left, u8 other_foot) {
    u8 *out = SPRITES + next_sprite;
    tile += (facing == RIGHT ? LEFT : facing) << 2;
    if (pixels_left > 4 && pixels_left < 13) {
        tile += 12;
        if (facing < LEFT && other_foot & 1) attributes |= MIRRORED;
    }
    if (facing == RIGHT) attributes |= MIRRORED;
    if (attributes & MIRRORED) tile += 2;
    *out++ = y + 16;
    *out++ = x + 8;
    *out++ = tile;
    *out++ = attributes;
    *out++ = y + 16;
    *out++ = x + 16;
    *out++ = tile ^ 2;
    *out = attributes;
    next_sprite += 8;
}

void draw_sprites(void) {
    const Actor *actor = game.actors;
    u8 count, used = next_sprite;
    next_sprite = 0;
    scroll_x = pixel(game.x - 4, step_x[game.facing], stride);
    scroll_y = pixel(game.y - 4, step_y[game.facing], stride);
    draw_figure(64, 64 - lift, 0, 0, game.facing, stride, game.x ^ game.y);
    for (count = game.actor_count; count; count--, actor++) {
        u8 facing = actor->facing, left = actor->pixels_left;
        if ((u8)(actor->x - game.x + 6) > 13 || (u8)(actor->y - game.y + 6) > 12) continue;
        draw_figure(pixel(actor->x, step_x[facing], left) - scroll_x,
                    pixel(actor->y, step_y[facing], left) - scroll_y,
                    actor->person->sprite, actor->person->palette, facing, left, actor->x ^ actor->y);
    }
    if (next_sprite < used) hide_sprites(next_sprite);
}

/* Call while the screen is white. */
void show_area(void) {
    game.text[0] = 0;
    draw_sprites();
    draw_around(1);
    fade_in(area->theme);
}
