"""English names for the maps of Emerald, which are numbered within groups."""

from harness.games.pokemon.numbering import grouped

_ROUTES = ", ".join(f"Route {number}" for number in range(101, 135))
PLACES = grouped(
    {
        0: "Petalburg City, Slateport City, Mauville City, Rustboro City, Fortree City, Lilycove City, "
        "Mossdeep City, Sootopolis City, Ever Grande City, Littleroot Town, Oldale Town, Dewford Town, "
        f"Lavaridge Town, Fallarbor Town, Verdanturf Town, Pacifidlog Town, {_ROUTES}, Underwater*7",
        1: "Brendan's House 1F, Brendan's House 2F, May's House 1F, May's House 2F, Birch's Lab",
        2: "Oldale House*2, Oldale Pokémon Center*2, Oldale Mart",
        3: "Dewford House, Dewford Pokémon Center*2, Dewford Gym, Dewford Hall, Dewford House",
        4: "Lavaridge Herb Shop, Lavaridge Gym*2, Lavaridge House, Lavaridge Mart, "
        "Lavaridge Pokémon Center*2",
        5: "Fallarbor Mart, Fallarbor Battle Tent*3, Fallarbor Pokémon Center*2, Fallarbor House*2",
        6: "Verdanturf Battle Tent*3, Verdanturf Mart, Verdanturf Pokémon Center*2, Verdanturf House*3",
        7: "Pacifidlog Pokémon Center*2, Pacifidlog House*5",
        8: "Wally's House, Petalburg Gym, Petalburg House*2, Petalburg Pokémon Center*2, Petalburg Mart",
        9: "Stern's Shipyard*2, Slateport Battle Tent*3, Slateport House, Pokémon Fan Club, "
        "Oceanic Museum*2, Slateport Harbor, Slateport House, Slateport Pokémon Center*2, "
        "Slateport Mart",
        10: "Mauville Gym, Bike Shop, Mauville House, Game Corner, Mauville House, "
        "Mauville Pokémon Center*2, Mauville Mart",
        11: "Devon Corporation*3, Rustboro Gym, Trainer's School, Rustboro Pokémon Center*2, "
        "Rustboro Mart, Rustboro House*9",
        12: "Fortree House, Fortree Gym, Fortree Pokémon Center*2, Fortree Mart, Fortree House*4, "
        "Fortree Decoration Shop",
        13: "Lilycove Motel*2, Lilycove Museum*2, Contest Hall*2, Lilycove Pokémon Center*2, "
        "Lilycove Mart, Trainer Fan Club, Lilycove Harbor, Lilycove House*5, Lilycove Dept. Store*7",
        14: "Mossdeep Gym, Mossdeep House*2, Mossdeep Pokémon Center*2, Mossdeep Mart, Mossdeep House, "
        "Steven's House, Mossdeep House, Space Center*2, Mossdeep House*2",
        15: "Sootopolis Gym*2, Sootopolis Pokémon Center*2, Sootopolis Mart, Sootopolis House*10",
        16: "Sidney's Room, Phoebe's Room, Glacia's Room, Drake's Room, Champion's Room, Pokémon League*6, "
        "Hall of Fame, Ever Grande Pokémon Center*2, Pokémon League",
        17: "Mr. Briney's House, Flower Shop",
        18: "Route 111 House*2",
        19: "Cable Car Station*2",
        20: "Fossil Maniac's House*2, Lanette's House",
        21: "Route 116 House",
        22: "Day Care",
        23: "Safari Zone Entrance",
        24: "Meteor Falls*4, Rusturf Tunnel, Underwater, Desert Ruins, Granite Cave*4, Petalburg Woods, "
        "Mt. Chimney, Jagged Pass, Fiery Path, Mt. Pyre*8, Aqua Hideout*3, Underwater, "
        "Seafloor Cavern*10, Cave of Origin*6, Victory Road*3, Shoal Cave*6, New Mauville*2, "
        "Abandoned Ship*13, Island Cave, Ancient Tomb, Underwater*2, Sealed Chamber*2, Scorched Slab, "
        "Aqua Hideout*3, Sky Pillar*6, Shoal Cave, Sky Pillar*2, Magma Hideout*8, Mirage Tower*4, "
        "Desert Underpass, Artisan Cave*2, Underwater, Marine Cave*2, Terra Cave*2, Altering Cave, "
        "Meteor Falls",
        25: "Secret Base*24, Cable Club*4, Contest Hall*12, Moving Truck, S.S. Tidal*3, "
        "Battle Frontier*16, Union Room",
        26: "Safari Zone*4, Battle Frontier*5, Southern Island*2, Safari Zone*3, Battle Frontier*42, "
        "Faraway Island*2, Birth Island*2, Trainer Hill*6, Navel Rock*22, Trainer Hill",
        27: "Route 104, Flower Shop",
        28: "Seashore House",
        29: "Trick House*11, Cycling Road Gate*2",
        30: "Glass Workshop",
        31: "Berry Master's House",
        32: "Weather Institute*2, Route 119 House",
        33: "Route 124 House",
    },
    first=0,
)
