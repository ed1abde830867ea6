/* Text boxes and menus, drawn straight over the map. */
#include "engine.h"

const char *first_word, *second_word;
static u8 menu_left, menu_top;

void copy_text(char *to, const char *from) {
    do *to++ = *from; while (*from++);
}

void print(u8 x, u8 y, const char *text) {
    while (*text) put(x++, y, *text++, INK);
}

/* Fills two columns, from the left. */
void print_number(u8 x, u8 y, u8 number) {
    u8 tens = 0;
    for (; number >= 10; number -= 10) tens++;
    put(x, y, '0' + (tens ? tens : number), INK);
    put(x + 1, y, tens ? '0' + number : ' ', INK);
}

static void fill_row(u8 x, u8 y, u8 width, u8 glyph) {
    while (width--) put(x++, y, glyph, INK);
}

void clear(u8 x, u8 y, u8 width, u8 height) {
    while (height--) fill_row(x, y++, width, ' ');
}

void box(u8 x, u8 y, u8 width, u8 height) {
    u8 row;
    for (row = 0; row < height; row++, y++) {
        u8 glyph = GLYPH_FRAME + 3;
        if (row == 0) glyph = GLYPH_FRAME;
        if (row + 1 == height) glyph = GLYPH_FRAME + 6;
        put(x, y, glyph, INK);
        fill_row(x + 1, y, width - 2, glyph + 1);
        put(x + width - 1, y, glyph + 2, INK);
    }
}

/* Copies one page into game.text, and returns where it ended. */
static const char *take_page(const char *text) {
    char *out = game.text;
    for (; *text && *text != '\f'; text++) {
        if (*text > 2) {
            *out++ = *text;
        } else {
            const char *word = *text == 1 ? first_word : second_word;
            while (*word) *out++ = *word++;
        }
    }
    *out = 0;
    return text;
}

static void type_page(void) {
    const char *letter;
    u8 x = 1, y = TEXT_TOP + 1;
    box(0, TEXT_TOP, 20, 7);
    for (letter = game.text; *letter; letter++) {
        if (*letter == '\n') {
            x = 1;
            y += 2;
        } else {
            put(x++, y, *letter, INK);
            frame();
        }
    }
}

void await_key(void) {
    do frame(); while (!(pressed & (KEY_A | KEY_B)));
    game.mode = MODE_BUSY;
}

/* One page that stays up, without waiting for a key. */
void prompt(const char *text) {
    take_page(text);
    type_page();
}

void say(const char *text) {
    do {
        text = take_page(text);
        game.mode = MODE_TEXT;
        type_page();
        put(18, 17, GLYPH_MORE, INK);
        await_key();
    } while (*text++);
}

void offer(const char *option) {
    copy_text(game.options[game.option_count], option);
    game.option_count++;
}

/* Shows what has been offered, against the right edge of the screen. */
void draw_menu(u8 width, u8 top) {
    u8 index;
    menu_left = 20 - width;
    menu_top = top;
    box(menu_left, top, width, (game.option_count << 1) + 1);
    for (index = 0; index < game.option_count; index++)
        print(menu_left + 2, top + 1 + (index << 1), game.options[index]);
}

static void draw_cursor(u8 glyph) {
    put(menu_left + 1, menu_top + 1 + (game.cursor << 1), glyph, INK);
}

/* The entry chosen, or NONE for B. */
u8 run_menu(void) {
    game.cursor = 0;
    game.mode = MODE_MENU;
    draw_cursor(GLYPH_CURSOR);
    do {
        frame();
        if (pressed & (KEY_UP | KEY_DOWN)) {
            draw_cursor(' ');
            if (pressed & KEY_UP) game.cursor = (game.cursor ? game.cursor : game.option_count) - 1;
            else game.cursor = game.cursor + 1 == game.option_count ? 0 : game.cursor + 1;
            draw_cursor(GLYPH_CURSOR);
        }
    } while (!(pressed & (KEY_A | KEY_B)));
    game.mode = MODE_BUSY;
    draw_cursor(GLYPH_CHOSEN);
    game.option_count = 0;
    return pressed & KEY_A ? game.cursor : NONE;
}

u8 choose(u8 width, u8 top) {
    draw_menu(width, top);
    return run_menu();
}

void close_boxes(void) {
    game.text[0] = 0;
    draw_view();
}
