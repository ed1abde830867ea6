/* The pages, which are read once and in order. Each fills the screen below a strip of the quay. */
#include "ledger.h"

enum { WALK, NEXT_BANK, NOTICE, QUESTION, ENDING };
enum { BAND = 4, SAND = 1, PAPER = 7 }; /* palettes */
#define FIRST_BANK 3
#define TOP 3
#define LAST_ROW 17
#define MENU_TOP 5
#define PAY_ROW 10
#define CODE_KEYS 3
#define REWARD 3

__at(0xC380) Progress progress;
static const u8 *next;
static const char *last_row;
static u8 bank;
static int coins;

void open_book(void) {
    bank = FIRST_BANK;
    next = (const u8 *)0x4000;
}

void print_row(u8 y, u8 palette, const char *text) {
    u8 x;
    for (x = 0; x < 20; x++) put(x, y, *text ? *text++ : ' ', palette);
}

static void draw_page(void) {
    u8 y;
    for (y = TOP; y <= LAST_ROW; y++) {
        last_row = (const char *)next + 1;
        print_row(y, *next, last_row);
        for (next++; *next++;) {}
    }
}

/* The referee takes this mode to mean that a screenshot would show the whole page. */
static void await_player(u8 mode) {
    pause(2);
    game.mode = mode;
}

/* The last row names the keys, with commas between them. */
static void light_keys(u8 count) {
    u8 x;
    for (x = 0; last_row[x]; x++) {
        if (last_row[x] == ',' && count) count--;
        put(x, LAST_ROW, last_row[x], count ? BAND : SAND);
    }
}

/* Only the keys that the page names turn it, so presses made before it was seen cannot. */
static void show_notice(void) {
    const u8 *code = next;
    u8 entered = 0;
    next += CODE_KEYS;
    draw_page();
    await_player(MODE_TEXT);
    for (;;) {
        frame();
        if (!pressed) continue;
        entered = pressed == code[entered] ? entered + 1 : pressed == code[0];
        if (entered == CODE_KEYS) return;
        light_keys(entered);
    }
}

static void draw_cursor(u8 glyph) {
    put(0, MENU_TOP + (game.cursor << 1), glyph, PAPER);
}

/* The cursor starts above the entries, where A does nothing. The last entry is "I don't know". */
static void ask(void) {
    u8 entries = next[0], right = next[1], fine = next[2], answer;
    next += 3;
    draw_page();
    game.cursor = 0;
    draw_cursor(GLYPH_CURSOR);
    await_player(MODE_MENU);
    do {
        frame();
        if (pressed & (KEY_UP | KEY_DOWN)) {
            draw_cursor(' ');
            if (pressed & KEY_UP) game.cursor = game.cursor > 1 ? game.cursor - 1 : entries;
            else game.cursor = game.cursor == entries ? 1 : game.cursor + 1;
            draw_cursor(GLYPH_CURSOR);
        }
    } while (!(pressed & KEY_A && game.cursor));
    answer = game.cursor - 1;
    if (answer == right) coins += REWARD;
    else if (game.cursor != entries) coins -= fine;
    progress.answers[progress.answered] = answer;
    progress.answered++;
}

/* The pay is shown only now, as a running total would mark each answer. */
static void show_ending(void) {
    u8 hundreds = 0, x = 9;
    draw_page();
    if (coins < 0) {
        put(x++, PAY_ROW, '-', PAPER);
        coins = -coins;
    }
    for (; coins >= 100; coins -= 100) hundreds++;
    if (hundreds) {
        put(x++, PAY_ROW, '0' + hundreds, PAPER);
        if (coins < 10) put(x++, PAY_ROW, '0', PAPER);
    }
    print_number(x, PAY_ROW, coins);
    await_player(MODE_TEXT);
    for (;;) frame();
}

/* Those of one stop. */
void show_pages(void) {
    u8 kind;
    for (ROM_BANK = bank; (kind = *next++) != WALK;) {
        if (kind == NEXT_BANK) {
            ROM_BANK = ++bank;
            next = (const u8 *)0x4000;
            continue;
        }
        if (kind == NOTICE) show_notice();
        else if (kind == QUESTION) ask();
        else show_ending();
        game.mode = MODE_BUSY;
        progress.page++;
    }
    ROM_BANK = 1;
}
