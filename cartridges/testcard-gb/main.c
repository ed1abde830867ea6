/* The Game Boy test card: MBC3 with a battery and a clock. It reads the pad every fourth frame.
 *
 *   any button   adds to PRESSES and stirs TRAIL, so a lost, repeated or reordered press shows
 *   directions   slide the walker 8 pixels, wrapping at the edges
 *   A            adds to A COUNT
 *   B            blanks the screen for 60 frames, then shows the next ROOM
 *   Start        opens or closes the window, and adds to SAVED, the first byte of the battery save
 *   Select       starts a storm, in which the picture never rests and the walker drifts, until the next press
 *
 * CLOCK shows the cartridge clock's seconds as of the last press. `card` lies at C000 for tests to read.
 */
#include <stdint.h>

#include "font.h"

#define BYTE(address) (*(volatile uint8_t *)(address))
#define PAD BYTE(0xFF00)
#define LCD_CONTROL BYTE(0xFF40)
#define LINE BYTE(0xFF44)
#define BACKGROUND_SHADES BYTE(0xFF47)
#define SPRITE_SHADES BYTE(0xFF48)
#define WINDOW_Y BYTE(0xFF4A)
#define WINDOW_X BYTE(0xFF4B)
#define SCROLL_Y BYTE(0xFF42)
#define SCROLL_X BYTE(0xFF43)
#define INTERRUPTS BYTE(0xFFFF)
#define CARTRIDGE_ENABLE BYTE(0x0000)
#define CARTRIDGE_SELECT BYTE(0x4000)
#define CLOCK_LATCH BYTE(0x6000)
#define CARTRIDGE_DATA BYTE(0xA000)
#define TILES ((uint8_t *)0x8000)
#define MAP ((uint8_t *)0x9800)
#define WINDOW_MAP ((uint8_t *)0x9C00)
#define SPRITES ((uint8_t *)0xFE00)
#define LCD_ON 0xD3
#define WINDOW_ON 0x20
#define VALUES 8

enum { RIGHT, LEFT, UP, DOWN, A, B, SELECT, START };
static const char names[][7] = {"RIGHT ", "LEFT  ", "UP    ", "DOWN  ", "A     ", "B     ", "SELECT", "START "};
static const char labels[VALUES][8] = {"PRESSES", "LAST", "A COUNT", "TRAIL", "ROOM", "SAVED", "CLOCK", "STORM"};

static __at(0xC000) struct {
    uint16_t presses, trail;
    uint8_t a_count, room, saved, clock, x, y, window, storm;
    uint8_t blank, slide, last, held, frame;
    uint16_t storm_frames;
} card;

/* Values are worked out here, then copied to the screen a row a frame, which fits the vertical blank. */
static uint8_t values[VALUES][6];
static uint8_t rows_due;

static void fill(uint8_t *to, uint8_t value, uint16_t count) {
    while (count--) *to++ = value;
}

static void print(uint8_t *to, const char *text) {
    while (*text) *to++ = *text++;
}

static void print_number(uint8_t *to, uint16_t number) {
    static const uint16_t powers[] = {10000, 1000, 100, 10, 1};
    uint8_t started = 0;
    fill(to, ' ', 6);
    for (uint8_t place = 0; place < 5; place++) {
        uint8_t digit = 0;
        for (; number >= powers[place]; digit++) number -= powers[place];
        started |= digit || place == 4;
        if (started) *to++ = '0' + digit;
    }
}

static void update_values(void) {
    print_number(values[0], card.presses);
    print(values[1], card.presses ? names[card.last] : "NONE  ");
    print_number(values[2], card.a_count);
    print_number(values[3], card.trail);
    print_number(values[4], card.room);
    print_number(values[5], card.saved);
    print_number(values[6], card.clock);
    print(values[7], "OFF   ");
    rows_due = VALUES;
}

static void show_value(uint8_t row) {
    uint8_t *to = MAP + 32 * (3 + row) + 11;
    const uint8_t *from = values[row];
    for (uint8_t count = 6; count; count--) *to++ = *from++;
}

static uint8_t read_pad(void) {
    uint8_t directions;
    PAD = 0x20;
    directions = ~PAD & 0x0F;
    PAD = 0x10;
    return directions | (uint8_t)(~PAD << 4);
}

static void read_cartridge(void) {
    CLOCK_LATCH = 0;
    CLOCK_LATCH = 1;
    CARTRIDGE_SELECT = 8;
    card.clock = CARTRIDGE_DATA;
    CARTRIDGE_SELECT = 0;
    card.saved = CARTRIDGE_DATA;
}

static void press(uint8_t button) {
    card.presses++;
    card.trail = (card.trail << 5) + card.trail + button + 1;
    card.last = button;
    card.storm = button == SELECT;
    card.slide = button <= DOWN ? 8 : 0;
    if (button == A) card.a_count++;
    if (button == B) {
        card.blank = 60;
        card.room++;
    }
    if (button == START) {
        card.window ^= WINDOW_ON;
        CARTRIDGE_DATA = card.saved + 1;
    }
    read_cartridge();
    update_values();
}

static void move(uint8_t direction) {
    if (direction == RIGHT) card.x = card.x == 151 ? 0 : card.x + 1;
    if (direction == LEFT) card.x = card.x ? card.x - 1 : 151;
    if (direction == DOWN) card.y = card.y == 47 ? 0 : card.y + 1;
    if (direction == UP) card.y = card.y ? card.y - 1 : 47;
}

static void draw(void) {
    BACKGROUND_SHADES = SPRITE_SHADES = card.blank ? 0x00 : 0xE4;
    LCD_CONTROL = LCD_ON | card.window;
    SPRITES[0] = 16 + 88 + card.y;
    SPRITES[1] = 8 + card.x;
    if (rows_due) show_value(--rows_due);
    else if (card.storm) show_value(VALUES - 1);
    /* A tile of static that never repeats, since digits do. */
    TILES[16 * '*' + 6] = card.storm ? card.storm_frames : 0;
    TILES[16 * '*' + 8] = card.storm ? card.storm_frames >> 8 : 0;
}

static void advance(void) {
    if ((++card.frame & 3) == 0) {
        uint8_t down = read_pad(), fresh = down & ~card.held;
        card.held = down;
        for (uint8_t button = 0; fresh; button++, fresh >>= 1)
            if (fresh & 1) press(button);
    }
    if (card.blank) card.blank--;
    if (card.slide) {
        card.slide--;
        move(card.last);
    }
    if (card.storm) {
        print_number(values[VALUES - 1], ++card.storm_frames);
        move(RIGHT);
    }
}

static void set_up_screen(void) {
    while (LINE < 144) {}
    LCD_CONTROL = 0;
    fill(TILES, 0, 16 * 'Z' + 16);
    fill(MAP, ' ', 32 * 18);
    fill(WINDOW_MAP, '#', 32 * 3);
    fill(SPRITES, 0, 160);
    for (uint8_t glyph = 0; glyph < GLYPHS; glyph++)
        for (uint8_t row = 0; row < 7; row++)
            fill(TILES + 16 * font[glyph].letter + 2 * row, font[glyph].rows[row] << 2, 2);
    for (uint8_t row = 0; row < 8; row++) TILES[16 * '#' + 2 * row] = 0xFF; /* light grey */
    print(MAP + 32 + 1, "GAME BOY TEST CARD");
    for (uint8_t row = 0; row < VALUES; row++) print(MAP + 32 * (3 + row) + 2, labels[row]);
    MAP[32 * (2 + VALUES) + 17] = '*';
    print(WINDOW_MAP + 32 + 3, " WINDOW OPEN ");
    SPRITES[2] = '@';
    SCROLL_X = SCROLL_Y = 0;
    WINDOW_X = 7;
    WINDOW_Y = 120;
    LCD_CONTROL = LCD_ON;
}

void main(void) {
    fill((uint8_t *)&card, 0, sizeof card);
    card.room = 1;
    card.x = 72;
    card.y = 16;
    CARTRIDGE_ENABLE = 0x0A;
    read_cartridge();
    update_values();
    set_up_screen();
    INTERRUPTS = 1;
    __asm__("ei");
    for (;;) {
        __asm__("halt");
        draw();
        advance();
    }
}
