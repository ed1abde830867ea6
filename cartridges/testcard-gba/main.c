/* The GBA test card: FireRed's walking and text timing, a 128 kB flash save and a clock reader.
 *
 *   any button   adds to PRESSES and stirs TRAIL, so a lost, repeated or reordered press shows
 *   directions   turn the walker in 8 frames; if still held, or already facing that way, step in 16
 *   A            types a sentence at 4 frames a letter, and sets the water and flowers moving
 *   L            the same at 8 frames a letter, FireRed's slowest
 *   R            starts or stops the water and flowers
 *   B            stops them, blanks the screen for 60 frames, then shows the next ROOM
 *   Start        adds to SAVED, which is kept in the flash's second bank
 *   Select       starts a storm, in which the picture never rests, until the next press
 *
 * Any press closes an open sentence. CLOCK is a sum of the cartridge clock's bytes; mGBA fits a clock only
 * to game codes that it knows, such as BPEE. `card` lies at 02000000 for tests to read.
 */
#include <stdint.h>

#include "../testcard-gb/font.h"

#define HALF(address) (*(volatile uint16_t *)(address))
#define DISPLAY HALF(0x04000000)
#define DISPLAY_STATUS HALF(0x04000004)
#define TEXT_LAYER HALF(0x04000008)
#define KEYS HALF(0x04000130)
#define INTERRUPTS HALF(0x04000200)
#define INTERRUPTS_ON HALF(0x04000208)
#define CLOCK_PINS HALF(0x080000C4)
#define CLOCK_OUTPUTS HALF(0x080000C6)
#define CLOCK_READABLE HALF(0x080000C8)
#define COLOURS ((volatile uint16_t *)0x05000000)
#define TILES ((volatile uint32_t *)0x06000000)
#define MAP ((volatile uint16_t *)0x0600F800)
#define SPRITE_TILES ((volatile uint32_t *)0x06010000)
#define SPRITES ((volatile uint16_t *)0x07000000)
#define FLASH ((volatile uint8_t *)0x0E000000)
#define RGB(red, green, blue) ((red) | (green) << 5 | (blue) << 10)
#define BOX_ROW 16
#define BOX_WIDTH 28

enum { A, B, SELECT, START, RIGHT, LEFT, UP, DOWN, R, L };
enum { PAPER, INK, GREEN, BLUE, RED, SAND };
enum { GRASS = 1, WATER, SHORE, FLOWER, STATIC };

static const char names[][7] = {"A", "B", "SELECT", "START", "RIGHT", "LEFT", "UP", "DOWN", "R", "L"};
static const char long_sentence[] = "THIS LONG SENTENCE IS TYPED "
                                    "ONE LETTER AT A TIME AND IT "
                                    "MUST BE SHOWN TO ITS END.";
static const char slow_sentence[] = "THIS ONE IS SLOW.";

struct card {
    uint16_t presses, trail, steps, clock;
    uint8_t room, saved, x, y, facing, typing, storm, animated;
    uint16_t storm_frames, held, frame;
    uint8_t last, blank, turning, stepping, typed, letter_frames, letter_wait;
    const char *sentence;
};
#define card (*(struct card *)0x02000000)

static void print(int column, int row, const char *text, int width) {
    for (int i = 0; i < width; i++) MAP[32 * row + column + i] = *text ? *text++ : ' ';
}

static void print_number(int column, int row, unsigned number) {
    static const unsigned powers[] = {10000, 1000, 100, 10, 1};
    char text[6];
    int length = 0;
    for (int place = 0; place < 5; place++) {
        int digit = 0;
        for (; number >= powers[place]; digit++) number -= powers[place];
        if (length || digit || place == 4) text[length++] = '0' + digit;
    }
    text[length] = 0;
    print(column, row, text, 5);
}

static void flash_command(uint8_t command) {
    FLASH[0x5555] = 0xAA;
    FLASH[0x2AAA] = 0x55;
    FLASH[0x5555] = command;
}

/* Flash bits only fall, so the count is the number of zeroed bytes. */
static void read_saved(void) {
    for (card.saved = 0; card.saved < 255 && FLASH[card.saved] == 0;) card.saved++;
}

static void add_to_saved(void) {
    flash_command(0xA0);
    FLASH[card.saved] = 0;
    while (FLASH[card.saved]) {}
}

static void read_clock(void) {
    enum { TICK = 1, DATA = 2, CHIP = 4, READ_DATE_AND_TIME = 0x65 };
    CLOCK_READABLE = 1;
    CLOCK_OUTPUTS = TICK | DATA | CHIP;
    CLOCK_PINS = TICK;
    CLOCK_PINS = TICK | CHIP;
    for (int bit = 7; bit >= 0; bit--) {
        int data = (READ_DATE_AND_TIME >> bit & 1) * DATA;
        CLOCK_PINS = data | CHIP;
        CLOCK_PINS = data | CHIP | TICK;
    }
    CLOCK_OUTPUTS = TICK | CHIP;
    card.clock = 0;
    for (int bit = 0; bit < 7 * 8; bit++) {
        CLOCK_PINS = CHIP;
        CLOCK_PINS = CHIP | TICK;
        if (CLOCK_PINS & DATA) card.clock += 1 << (bit & 7);
    }
    CLOCK_PINS = TICK;
}

static void say(const char *sentence, int letter_frames) {
    card.sentence = sentence;
    card.letter_frames = card.letter_wait = letter_frames;
    card.typing = card.animated = 1;
}

static void press(int button) {
    card.presses++;
    card.trail = card.trail * 33 + button + 1;
    card.last = button;
    card.storm = button == SELECT;
    card.sentence = 0;
    card.typing = card.typed = 0;
    for (int row = BOX_ROW; row < 20; row++) print(0, row, "", 30);
    if (button == A) say(long_sentence, 4);
    if (button == L) say(slow_sentence, 8);
    if (button == R) card.animated ^= 1;
    if (button == START) add_to_saved();
    if (button == B) {
        card.animated = 0;
        card.blank = 60;
        card.room++;
    }
    read_saved();
    read_clock();
}

static void walk(void) {
    if (card.turning && --card.turning) return;
    for (int direction = RIGHT; direction <= DOWN && !card.stepping; direction++) {
        if (!(card.held >> direction & 1)) continue;
        if (direction != card.facing) {
            card.facing = direction;
            card.turning = 8;
            return;
        }
        card.stepping = 16;
        card.steps++;
    }
    if (!card.stepping) return;
    card.stepping--;
    if (card.facing == RIGHT) card.x = card.x == 223 ? 0 : card.x + 1;
    if (card.facing == LEFT) card.x = card.x ? card.x - 1 : 223;
    if (card.facing == DOWN) card.y = card.y == 47 ? 0 : card.y + 1;
    if (card.facing == UP) card.y = card.y ? card.y - 1 : 47;
}

static void type(void) {
    if (!card.typing) {
        if (card.sentence) MAP[32 * 19 + 28] = card.frame & 32 ? '>' : ' ';
        return;
    }
    if (--card.letter_wait) return;
    card.letter_wait = card.letter_frames;
    int row = BOX_ROW, column = card.typed;
    for (; column >= BOX_WIDTH; row++) column -= BOX_WIDTH;
    MAP[32 * row + 1 + column] = card.sentence[card.typed++];
    card.typing = card.sentence[card.typed] != 0;
}

/* A tile of one colour, with a dash of another in the given row. */
static void paint(int tile, uint32_t ground, uint32_t dash, int dash_row) {
    for (int row = 0; row < 8; row++)
        TILES[8 * tile + row] = row == dash_row ? ground * 0x11000011 + dash * 0x00111100 : ground * 0x11111111;
}

/* FireRed's cycles: 8 pictures of 16 frames, 8 of 8 and 5 of 16. Together they repeat after 640 frames. */
static void animate(void) {
    static int clock, flower = 2;
    paint(WATER, BLUE, PAPER, clock >> 4 & 7);
    paint(SHORE, SAND, BLUE, clock >> 3 & 7);
    paint(FLOWER, GREEN, RED, flower);
    if (card.animated && (++clock & 15) == 2) flower = flower == 6 ? 2 : flower + 1;
}

static void draw(void) {
    DISPLAY = card.blank ? 0 : 0x1140; /* one layer and sprites */
    SPRITES[0] = 64 + card.y;
    SPRITES[1] = 4 + card.x;
    print_number(9, 3, card.presses);
    print(9, 4, card.presses ? names[card.last] : "NONE", 6);
    print_number(9, 5, card.steps);
    print_number(9, 6, card.trail);
    print_number(23, 3, card.room);
    print_number(23, 4, card.saved);
    print_number(23, 5, card.clock);
    if (card.storm) print_number(23, 6, ++card.storm_frames);
    else print(23, 6, "OFF", 5);
    TILES[8 * STATIC + 3] = card.storm ? (card.storm_frames & 0x3333) | (card.storm_frames & 0xCCCC) << 14 : 0;
}

static void load_glyph(volatile uint32_t *tile, const unsigned char *rows) {
    for (int row = 0; row < 7; row++) {
        uint32_t pixels = 0;
        for (int column = 0; column < 5; column++) pixels |= (rows[row] >> column & 1) * INK << 4 * (5 - column);
        tile[row] = pixels;
    }
}

static void set_up_screen(void) {
    static const uint16_t colours[] = {RGB(31, 31, 31), 0, RGB(17, 27, 15), RGB(8, 16, 29), RGB(29, 4, 4), RGB(29, 26, 17)};
    static const char labels[][23] = {"PRESSES        ROOM", "LAST           SAVED", "STEPS          CLOCK", "TRAIL          STORM"};
    for (int colour = PAPER; colour <= SAND; colour++) COLOURS[colour] = COLOURS[256 + colour] = colours[colour];
    for (unsigned glyph = 0; glyph < GLYPHS; glyph++) {
        load_glyph(TILES + 8 * font[glyph].letter, font[glyph].rows);
        if (font[glyph].letter == '@') load_glyph(SPRITE_TILES, font[glyph].rows);
    }
    for (int sprite = 1; sprite < 128; sprite++) SPRITES[4 * sprite] = 0x200; /* hidden */
    paint(GRASS, GREEN, GREEN, 0);
    /* Water and flowers share rows, as they do on a real map. */
    for (int row = 8; row < 15; row++)
        for (int column = 0; column < 30; column++)
            MAP[32 * row + column] = column > 25 ? WATER : column == 25 ? SHORE : column < 4 ? FLOWER : GRASS;
    print(8, 1, "GBA TEST CARD", 13);
    for (int row = 0; row < 4; row++) print(1, 3 + row, labels[row], 22);
    MAP[32 * 6 + 29] = STATIC; /* never repeats in a storm, as digits do */
    TEXT_LAYER = 31 << 8;
}

int main(void) {
    flash_command(0xB0); /* select the second bank, and leave it selected */
    FLASH[0] = 1;
    read_saved();
    read_clock();
    card.room = 1;
    card.x = 112;
    card.y = 16;
    card.facing = DOWN;
    set_up_screen();
    DISPLAY_STATUS = 8;
    INTERRUPTS = INTERRUPTS_ON = 1;
    for (;;) {
        __asm__ volatile("swi 2" ::: "r0", "r1", "r2", "r3", "memory"); /* halt */
        unsigned down = ~KEYS & 0x3FF, fresh = down & ~card.held;
        card.held = down;
        card.frame++;
        if (card.blank) card.blank--;
        for (int button = A; button <= L; button++)
            if (fresh >> button & 1) press(button);
        walk();
        type();
        animate();
        draw();
    }
}
