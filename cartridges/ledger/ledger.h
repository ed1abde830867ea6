/* What Ledger adds to the engine. harness/games/ledger/rom.py writes the pages from bank 3 on,
   and adapter.py beside it reads `Progress`. Keep the three in step. */
#include "engine.h"

#define MAX_QUESTIONS 80

/* `answers` holds each question's entry in its menu, from 0. */
typedef struct { u16 page; u8 answered, answers[MAX_QUESTIONS]; } Progress;
extern __at(0xC380) Progress progress;

/* pages.c */
void open_book(void);
void print_row(u8 y, u8 palette, const char *text);
void show_pages(void);
