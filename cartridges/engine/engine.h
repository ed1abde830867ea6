/* The engine knows no map, name or story: harness/games/engine/rom.py puts those into bank 1,
   in the shapes below, and each game's state.py reads `Game`. Keep them in step. */
#ifndef ENGINE_H
#define ENGINE_H

typedef unsigned char u8;
typedef signed char s8;
typedef unsigned int u16;

#define NONE 255
#define MAX_ACTORS 8
#define MAX_OPTIONS 6
#define MAX_ROWS 48
#define ITEMS 3
#define TONIC 0
#define TYPES 3
#define TEXT_TOP 11

enum { KEY_RIGHT = 1, KEY_LEFT = 2, KEY_UP = 4, KEY_DOWN = 8 };
enum { KEY_A = 16, KEY_B = 32, KEY_START = 128 };
enum { DOWN, UP, LEFT, RIGHT };
enum { MODE_BUSY, MODE_WORLD, MODE_TEXT, MODE_MENU };
enum { WILD_BATTLE = 1, TRAINER_BATTLE };
enum { FLOOR, WALL, LEDGE, WILD };
enum { GLYPH_FRAME = 1, GLYPH_CHOSEN = 13, GLYPH_CURSOR = 14, GLYPH_MORE = 15, GLYPH_BAR = 16 };
/* Tile attributes. Text lies over sprites; the other palettes belong to the scene theme. */
enum { INK = 0x87, BAR_HEALTHY = 3, BAR_LOW = 4 };
enum { SCENE_THEME = 0, BADGE_PICTURE = 6 };

typedef struct { u8 tiles[4], attributes, ground, unused[2]; } Block;
/* Its script runs when the player steps on it or, if it is a wall, presses A at it. */
typedef struct { u8 x, y; const u8 *script; } Spot;
/* Present once flag `after` is set and until flag `until` is; flag 0 stands for no condition. */
typedef struct { u8 x, y, sprite, palette, facing, manner, after, until; const u8 *script; } Person;
enum { STANDS, ROAMS, OBJECT };

typedef struct {
    const char *name;
    const u8 *cells;
    const Spot *spots;
    const Person *people;
    u8 width, height, theme, wild_level, wild_gap, spot_count, people_count, unused;
} Area;

typedef struct { const char *trainer; u8 size; struct { u8 species, level; } members[3]; } Team;

typedef struct {
    const Area *areas;
    const Block *blocks;
    const u16 *themes;
    const u8 *opening;
    const char *species[6], *items[ITEMS], *types[TYPES], *moves[TYPES];
    u8 beats[TYPES];
    u16 dice;
} World;

typedef struct { u8 species, level, hp, max_hp; } Creature;
typedef struct { u8 x, y, facing, pixels_left; const Person *person; } Actor;

typedef struct {
    u16 started;
    u8 mode, in_battle, area, x, y, facing;
    Creature own, foe;
    u8 width, height, cursor, option_count, actor_count;
    u8 bag[ITEMS];
    u8 flags[24];
    char place[18], companion[7], text[60];
    char options[MAX_OPTIONS][10];
    Actor actors[MAX_ACTORS];
} Game;
#define STARTED 0xE44A

#define world (*(const World *)0x4000)
#define ROM_BANK (*(volatile u8 *)0x2000)
#define SPRITES ((u8 *)0xC000)
/* The ground of the present map, row by row. A referee can see work RAM, but not bank 1. */
#define TERRAIN ((u8 *)0xD000)
extern __at(0xC100) Game game;

/* hardware.c */
extern u8 held, pressed, scroll_x, scroll_y;
extern u16 dice;
void frame(void);
void pause(u8 frames);
u8 roll(void);
void put(u8 x, u8 y, u8 tile, u8 attributes);
void put_block(u8 x, u8 y, const Block *block);
void load_picture(u8 slot, u8 picture);
void hide_sprites(u8 from);
void fade_out(void);
void fade_in(u8 theme);
void show_title(void);

/* text.c: in a text, \1 and \2 stand for `first_word` and `second_word`, and \f starts a page. */
extern const char *first_word, *second_word;
void copy_text(char *to, const char *from);
void print(u8 x, u8 y, const char *text);
void print_number(u8 x, u8 y, u8 number);
void clear(u8 x, u8 y, u8 width, u8 height);
void box(u8 x, u8 y, u8 width, u8 height);
void prompt(const char *text);
void say(const char *text);
void await_key(void);
void offer(const char *option);
void draw_menu(u8 width, u8 top);
u8 run_menu(void);
u8 choose(u8 width, u8 top);
void close_boxes(void);

/* view.c */
extern const Area *area;
extern const s8 step_x[4], step_y[4];
extern u8 stride, lift;
void load_area(u8 index);
const Block *block_at(u8 x, u8 y);
void draw_view(void);
void draw_margin(u8 index);
void draw_sprites(void);
void show_area(void);

#endif
