/* What Errand adds to the engine. */
#include "engine.h"

/* people.c */
void gather_people(void);
Actor *actor_at(u8 x, u8 y);
u8 move_people(void);
void settle_people(void);

/* walk.c */
void warp(u8 index, u8 x, u8 y, u8 facing);
void step(void);
const Spot *spot_at(u8 x, u8 y);

/* script.c */
void run_script(const u8 *script);

/* scenes.c */
u8 type_of(u8 species);
void open_scene(void);
void draw_picture(u8 slot, u8 picture, u8 x, u8 y);
void choose_starter(void);
void show_ending(void);

/* bag.c */
u8 open_bag(void);
void start_menu(void);

/* battle.c */
void set_level(u8 level);
void rest_here(void);
u8 battle(const Team *team);
