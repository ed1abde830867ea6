/* Everything that touches a register or video memory. */
#include "engine.h"

__sfr __at(0x00) JOYPAD;
__sfr __at(0x40) LCD_CONTROL;
__sfr __at(0x41) LCD_STATUS;
__sfr __at(0x44) LCD_LINE;
__sfr __at(0x4F) VIDEO_BANK;
__sfr __at(0x51) COPY_FROM_HIGH;
__sfr __at(0x52) COPY_FROM_LOW;
__sfr __at(0x53) COPY_TO_HIGH;
__sfr __at(0x54) COPY_TO_LOW;
__sfr __at(0x55) COPY_LENGTH;
__sfr __at(0x68) TILE_COLOUR_INDEX;
__sfr __at(0x69) TILE_COLOUR;
__sfr __at(0x6A) SPRITE_COLOUR_INDEX;
__sfr __at(0x6B) SPRITE_COLOUR;
__sfr __at(0xFF) INTERRUPTS;

#define TILE_MAP ((volatile u8 *)0x9800)
#define PICTURES 0x3000
#define PICTURE_BYTES 576
/* Bank 2: what each video bank holds at power-on, and then the title's colours. */
#define VIDEO_IMAGE 0x4000
#define VIDEO_BYTES 0x1C00
#define TITLE_COLOURS ((const u16 *)0x7800)
#define WHITE_OUT 3
#define await_video() while (LCD_STATUS & 2)

u8 held, pressed, scroll_x, scroll_y;
volatile u8 blanked;
u16 dice;
static const u16 *colours;

void frame(void) {
    u8 keys;
    blanked = 0;
    while (!blanked) __asm__("halt");
    JOYPAD = 0x20;
    keys = JOYPAD; /* the first read lets the lines settle */
    keys = JOYPAD & 15;
    JOYPAD = 0x10;
    pressed = JOYPAD;
    pressed = JOYPAD;
    keys = ~(keys | JOYPAD << 4);
    pressed = keys & ~held;
    held = keys;
}

void pause(u8 frames) {
    while (frames--) frame();
}

u8 roll(void) {
    dice ^= dice << 7;
    dice ^= dice >> 9;
    dice ^= dice << 8;
    return dice;
}

static void put_at(u16 offset, u8 tile, u8 attributes) {
    volatile u8 *cell = TILE_MAP + offset;
    await_video();
    *cell = tile;
    VIDEO_BANK = 1;
    await_video();
    *cell = attributes;
    VIDEO_BANK = 0;
}

/* x and y count tiles from the top left corner of the screen. */
void put(u8 x, u8 y, u8 tile, u8 attributes) {
    x = (x + (scroll_x >> 3)) & 31;
    y = (y + (scroll_y >> 3)) & 31;
    put_at((u16)y << 5 | x, tile, attributes);
}

/* x and y are a position on the map, which wraps round the 16 by 16 blocks of video memory. */
void put_block(u8 x, u8 y, const Block *block) {
    u16 offset = (u16)(y & 15) << 6 | (u8)((x & 15) << 1);
    u8 attributes = block->attributes;
    put_at(offset, block->tiles[0], attributes);
    put_at(offset + 1, block->tiles[1], attributes);
    put_at(offset + 32, block->tiles[2], attributes);
    put_at(offset + 33, block->tiles[3], attributes);
}

static void copy_to_video(u16 from, u16 to, u8 tiles) {
    COPY_FROM_HIGH = from >> 8;
    COPY_FROM_LOW = from;
    COPY_TO_HIGH = to >> 8;
    COPY_TO_LOW = to;
    COPY_LENGTH = tiles - 1;
}

void load_picture(u8 slot, u8 picture) {
    u16 from = PICTURES, to = 0x8800;
    while (picture--) from += PICTURE_BYTES;
    while (slot--) to += PICTURE_BYTES;
    frame();
    copy_to_video(from, to, PICTURE_BYTES / 16);
}

void hide_sprites(u8 from) {
    for (; from < 160; from += 4) SPRITES[from] = 0;
}

static void set_colours(u8 paleness) {
    u8 index, pass;
    TILE_COLOUR_INDEX = 0x80;
    SPRITE_COLOUR_INDEX = 0x80;
    for (index = 0; index < 64; index++) {
        u16 colour = paleness == WHITE_OUT ? 0x7FFF : colours[index];
        u8 low, high;
        /* Each pass takes all three channels half way to white. */
        for (pass = 0; pass < paleness; pass++) colour = (colour >> 1 & 0x3DEF) | 0x4210;
        low = colour;
        high = colour >> 8;
        await_video();
        if (index < 32) {
            TILE_COLOUR = low;
            TILE_COLOUR = high;
        } else {
            SPRITE_COLOUR = low;
            SPRITE_COLOUR = high;
        }
    }
}

void fade_out(void) {
    u8 paleness;
    game.mode = MODE_BUSY;
    if (!colours) return;
    for (paleness = 1; paleness <= WHITE_OUT; paleness++) {
        pause(3);
        set_colours(paleness);
    }
    colours = 0;
}

void fade_in(u8 theme) {
    u8 paleness = WHITE_OUT;
    colours = world.themes + ((u16)theme << 6);
    while (paleness--) {
        pause(3);
        set_colours(paleness);
    }
}

void show_title(void) {
    u16 from = VIDEO_IMAGE, to;
    u8 bank;
    while (LCD_CONTROL & 0x80 && LCD_LINE < 144) {}
    LCD_CONTROL = 0;
    ROM_BANK = 2;
    for (bank = 0; bank < 2; bank++) {
        VIDEO_BANK = bank;
        for (to = 0x8000; to < 0x8000 + VIDEO_BYTES; to += 1024, from += 1024) copy_to_video(from, to, 64);
    }
    VIDEO_BANK = 0;
    colours = TITLE_COLOURS;
    set_colours(0);
    LCD_CONTROL = 0x87;
    INTERRUPTS = 1;
    __asm__("ei");
    do frame(); while (!(held & (KEY_START | KEY_A)));
    fade_out();
    ROM_BANK = 1;
}
