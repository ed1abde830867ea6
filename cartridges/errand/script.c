/* The story's little language. harness/games/errand/story.py writes it. */
#include "errand.h"

enum {
    END, SAY, ASK, JUMP, IF_FLAG, IF_ITEM, IF_ANSWER, SET, UNSET, GIVE, TAKE,
    WARP, PUSH, REGROUP, HEAL, BATTLE, STARTER, FINISH
};

static const u8 *next;

static u8 byte(void) {
    return *next++;
}

static const void *pointer(void) {
    next += 2;
    return *(const void *const *)(next - 2);
}

static void jump_if(u8 condition) {
    const u8 *target = pointer();
    if (condition) next = target;
}

static u8 ask(void) {
    u8 count;
    if (game.text[0]) close_boxes();
    prompt(pointer());
    for (count = byte(); count; count--) offer(pointer());
    return choose(10, 0);
}

void run_script(const u8 *script) {
    u8 answer = NONE, item;
    next = script;
    settle_people();
    for (;;) {
        switch (byte()) {
        case SAY: say(pointer()); break;
        case ASK: answer = ask(); close_boxes(); break;
        case JUMP: jump_if(1); break;
        case IF_FLAG: jump_if(game.flags[byte()]); break;
        case IF_ITEM: jump_if(game.bag[byte()]); break;
        case IF_ANSWER: jump_if(byte() == answer); break;
        case SET: game.flags[byte()] = 1; break;
        case UNSET: game.flags[byte()] = 0; break;
        case GIVE: item = byte(); game.bag[item] += byte(); break;
        case TAKE: game.bag[byte()] = 0; break;
        case WARP: warp(next[0], next[1], next[2], next[3]); next += 4; break;
        case PUSH: close_boxes(); game.facing ^= 1; step(); break;
        case REGROUP: warp(game.area, game.x, game.y, game.facing); break;
        case HEAL: rest_here(); break;
        case BATTLE: if (!battle(pointer())) return; break;
        case STARTER: choose_starter(); break;
        case FINISH: show_ending(); break;
        default:
            if (game.text[0]) close_boxes();
            return;
        }
    }
}
