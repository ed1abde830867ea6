/* The START menu and the bag. */
#include "errand.h"

#define TONIC_HEALS 20

static u8 use(u8 item) {
    u8 missing = game.own.max_hp - game.own.hp;
    if (item != TONIC) {
        say("Just carry the\n\1 with you.");
        return 0;
    }
    if (!missing) {
        say("Nobody is hurt.");
        return 0;
    }
    game.bag[TONIC]--;
    game.own.hp += missing < TONIC_HEALS ? missing : TONIC_HEALS;
    first_word = game.companion;
    say("\1 drinks the\nTONIC and feels\nmuch better.");
    return 1;
}

static void toss(u8 item) {
    prompt("Toss the\n\1\naway?");
    offer("YES");
    offer("NO");
    if (choose(8, TEXT_TOP + 2) != 0) return;
    game.bag[item]--;
    say("You threw the\n\1 away.");
}

/* Says whether an item was used, which costs a turn in battle. */
u8 open_bag(void) {
    u8 listed[ITEMS], count = 0, item, row;
    for (item = 0; item < ITEMS; item++) {
        if (!game.bag[item]) continue;
        listed[count++] = item;
        offer(world.items[item]);
    }
    if (!count) {
        say("The bag is empty.");
        return 0;
    }
    prompt("Which item?");
    offer("CLOSE");
    draw_menu(13, 0);
    for (row = 0; row < count; row++) {
        print(16, (row << 1) + 1, "x");
        print_number(17, (row << 1) + 1, game.bag[listed[row]]);
    }
    row = run_menu();
    if (row >= count) return 0;
    item = listed[row];
    first_word = world.items[item];
    prompt("Do what\nwith the\n\1?");
    offer("USE");
    offer("TOSS");
    offer("BACK");
    row = choose(8, TEXT_TOP);
    if (row == 1) toss(item);
    return row == 0 && use(item);
}

static void show_team(void) {
    if (game.own.species == NONE) {
        say("You have no\ncompanion yet.");
        return;
    }
    open_scene();
    draw_picture(0, game.own.species, 1, 2);
    print(9, 2, game.companion);
    print(9, 4, "Level");
    print_number(15, 4, game.own.level);
    print(9, 6, "HP   /");
    print_number(12, 6, game.own.hp);
    print_number(15, 6, game.own.max_hp);
    fade_in(SCENE_THEME);
    first_word = world.types[game.own.species];
    say("A \1 type.\nIt knows a move\nof every type.");
    fade_out();
    show_area();
}

void start_menu(void) {
    u8 choice;
    settle_people();
    first_word = area->name;
    prompt("You are in\n\1.");
    offer("TEAM");
    offer("BAG");
    offer("CLOSE");
    choice = choose(8, 0);
    if (choice == 0) show_team();
    if (choice == 1) {
        close_boxes();
        open_bag();
    }
    close_boxes();
}
