"""Gives English names to the numbers by which the Pokémon games know maps, species and items."""

from functools import lru_cache

from harness.games.pokemon.ladder import TOWNS
from harness.games.reading import Member


def _numbered(rows: dict[int, str]) -> dict[int, str]:
    """Return names by number. Each row counts up from its key, and a dash is a number that is not used."""
    return {
        number: name
        for first, row in rows.items()
        for number, name in enumerate(row.split(", "), first)
        if name != "-"
    }


def _grouped(groups: dict[int, str], first: int) -> dict[tuple[int, int], str]:
    """Return map names by group and number, counting from `first`. "Cave*3" is three maps of that name."""
    places: dict[tuple[int, int], str] = {}
    for group, row in groups.items():
        runs = (entry.partition("*") for entry in row.split(", "))
        names = [name for name, _, count in runs for _ in range(int(count or 1))]
        places |= {(group, number): name for number, name in enumerate(names, first)}
    return places


# English names for the numbers by which Crystal knows maps and items.

CRYSTAL_PLACES = _grouped(
    {
        1: "Olivine Pokémon Center, Olivine Gym, Olivine House*4, Olivine Café, Olivine Mart, "
        "Route 38 Gate, Moomoo Farm*2, Route 38, Route 39, Olivine City",
        2: "Mahogany House, Mahogany Gym, Mahogany Pokémon Center, Route 42 Gate, Route 42, Route 44, "
        "Mahogany Town",
        3: "Sprout Tower*3, Tin Tower*9, Burned Tower*2, National Park*2, Radio Tower*5, "
        "Ruins of Alph*15, Union Cave*3, Slowpoke Well*2, Olivine Lighthouse*6, Mahogany Shop, "
        "Rocket Hideout*3, Ilex Forest, Goldenrod Underground*2, Goldenrod Dept. Store, "
        "Goldenrod Underground, Mt. Mortar*4, Ice Path*5, Whirl Islands*8, Silver Cave*4, Dark Cave*2, "
        "Dragon's Den*3, Tohjo Falls, Diglett's Cave, Mt. Moon, Underground Path, Rock Tunnel*2, "
        "Safari Zone*2, Victory Road",
        4: "Tin Tower Entrance*2, Ecruteak Pokémon Center, Ecruteak House, Dance Theater, Ecruteak Mart, "
        "Ecruteak Gym, Ecruteak House, Ecruteak City",
        5: "Blackthorn Gym*2, Blackthorn House*2, Blackthorn Mart, Blackthorn Pokémon Center, "
        "Blackthorn House, Route 45, Route 46, Blackthorn City",
        6: "Cinnabar Pokémon Center*2, Route 19 Gate, Seafoam Gym, Route 19, Route 20, Route 21, "
        "Cinnabar Island",
        7: "Cerulean House*3, Cerulean Pokémon Center*2, Cerulean Gym, Cerulean Mart, "
        "Route 10 Pokémon Center*2, Power Plant, Bill's House, Route 4, Route 9, Route 10, Route 24, "
        "Route 25, Cerulean City",
        8: "Azalea Pokémon Center, Charcoal Kiln, Azalea Mart, Kurt's House, Azalea Gym, Route 33, "
        "Azalea Town",
        9: "Lake of Rage House*2, Route 43 Gate*2, Route 43, Lake of Rage",
        10: "Route 32, Route 35, Route 36, Route 37, Violet City, Violet Mart, Violet Gym, "
        "Pokémon Academy, Violet House, Violet Pokémon Center, Violet House, Route 32 Gate, "
        "Route 32 Pokémon Center, Route 35 Gate*2, Route 36 Gate*2",
        11: "Route 34, Goldenrod City, Goldenrod Gym, Bike Shop, Goldenrod House*2, Goldenrod Station, "
        "Flower Shop, Goldenrod House*2, Goldenrod Dept. Store*8, Goldenrod Game Corner, "
        "Goldenrod Pokémon Center*2, Ilex Forest Gate*2, Day Care",
        12: "Route 6, Route 11, Vermilion City, Vermilion House, Vermilion Pokémon Center*2, "
        "Pokémon Fan Club, Vermilion House, Vermilion Mart, Vermilion House, Vermilion Gym, "
        "Route 6 Gate, Underground Path",
        13: "Route 1, Pallet Town, Red's House*2, Blue's House, Oak's Lab",
        14: "Route 3, Pewter City, Pewter House, Pewter Gym, Pewter Mart, Pewter Pokémon Center*2, "
        "Pewter House",
        15: "Olivine Port, Vermilion Port, S.S. Aqua*5, Olivine Port, Vermilion Port, Mt. Moon Square*2, "
        "Tin Tower",
        16: "Indigo Plateau, Indigo Plateau Lobby, Will's Room, Koga's Room, Bruno's Room, Karen's Room, "
        "Lance's Room, Hall of Fame",
        17: "Route 13, Route 14, Route 15, Route 18, Fuchsia City, Fuchsia Mart, Safari Zone Office, "
        "Fuchsia Gym, Fuchsia House, Fuchsia Pokémon Center*2, Warden's House, Route 15 Gate",
        18: "Route 8, Route 12, Route 10, Lavender Town, Lavender Pokémon Center*2, Mr. Fuji's House, "
        "Lavender House*2, Lavender Mart, Soul House, Lavender Radio Tower, Route 8 Gate, "
        "Route 12 House",
        19: "Route 28, Mt. Silver, Mt. Silver Pokémon Center, Route 28 House",
        20: "Pokémon Center 2F, Cable Club*5",
        21: "Route 7, Route 16, Route 17, Celadon City, Celadon Dept. Store*7, Celadon Mansion*5, "
        "Celadon Pokémon Center*2, Celadon Game Corner*2, Celadon Gym, Celadon Café, Route 16 House, "
        "Route 16 Gate, Route 7 Gate, Route 17 Gate",
        22: "Route 40, Route 41, Cianwood City, Cianwood House, Cianwood Gym, Cianwood Pokémon Center, "
        "Cianwood Pharmacy, Cianwood House*3, Battle Tower*4, Route 40 Gate, Battle Tower",
        23: "Route 2, Route 22, Viridian City, Viridian Gym, Viridian House, Trainer House*2, "
        "Viridian Mart, Viridian Pokémon Center*2, Route 2 House, Route 2 Gate, Victory Road Gate",
        24: "Route 26, Route 27, Route 29, New Bark Town, Elm's Lab, Home 1F, Home 2F, New Bark House, "
        "Elm's House, Route 26 House*2, Route 27 House, Route 29 Gate",
        25: "Route 5, Saffron City, Fighting Dojo, Saffron Gym, Saffron Mart, Saffron Pokémon Center*2, "
        "Saffron House, Saffron Station, Silph Co., Copycat's House*2, Underground Path, Route 5 Gate, "
        "Route 5 House",
        26: "Route 30, Route 31, Cherrygrove City, Cherrygrove Mart, Cherrygrove Pokémon Center, "
        "Cherrygrove House*3, Route 30 House, Mr. Pokémon's House, Route 31 Gate",
    },
    first=1,
)
CRYSTAL_ITEMS = _numbered(
    {
        1: "Master Ball, Ultra Ball, Bright Powder, Great Ball, Poké Ball, -, Bicycle, Moon Stone, Antidote",
        10: "Burn Heal, Ice Heal, Awakening, Parlyz Heal, Full Restore, Max Potion, Hyper Potion",
        17: "Super Potion, Potion, Escape Rope, Repel, Max Elixer, Fire Stone, Thunder Stone, Water Stone",
        26: "HP Up, Protein, Iron, Carbos, Lucky Punch, Calcium, Rare Candy, X Accuracy, Leaf Stone",
        35: "Metal Powder, Nugget, Poké Doll, Full Heal, Revive, Max Revive, Guard Spec., Super Repel",
        43: "Max Repel, Dire Hit, -, Fresh Water, Soda Pop, Lemonade, X Attack, -, X Defend, X Speed",
        53: "X Special, Coin Case, Itemfinder, -, Exp. Share, Old Rod, Good Rod, Silver Leaf, Super Rod",
        62: "PP Up, Ether, Max Ether, Elixer, Red Scale, Secret Potion, S.S. Ticket, Mystery Egg, Clear Bell",
        71: "Silver Wing, Moomoo Milk, Quick Claw, PSN Cure Berry, Gold Leaf, Soft Sand, Sharp Beak",
        78: "PRZ Cure Berry, Burnt Berry, Ice Berry, Poison Barb, King's Rock, Bitter Berry, Mint Berry",
        85: "Red Apricorn, Tiny Mushroom, Big Mushroom, Silver Powder, Blu Apricorn, -, Amulet Coin",
        92: "Ylw Apricorn, Grn Apricorn, Cleanse Tag, Mystic Water, Twisted Spoon, Wht Apricorn, Black Belt",
        99: "Blk Apricorn, -, Pnk Apricorn, Black Glasses, Slowpoke Tail, Pink Bow, Stick, Smoke Ball",
        107: "Never-Melt Ice, Magnet, Miracle Berry, Pearl, Big Pearl, Everstone, Spell Tag, Rage Candy Bar",
        115: "GS Ball, Blue Card, Miracle Seed, Thick Club, Focus Band, -, Energy Powder, Energy Root",
        123: "Heal Powder, Revival Herb, Hard Stone, Lucky Egg, Card Key, Machine Part, Egg Ticket",
        130: "Lost Item, Stardust, Star Piece, Basement Key, Pass, -, -, -, Charcoal, Berry Juice",
        140: "Scope Lens, -, -, Metal Coat, Dragon Fang, -, Leftovers, -, -, -, Mystery Berry, Dragon Scale",
        152: "Berserk Gene, -, -, -, Sacred Ash, Heavy Ball, Flower Mail, Level Ball, Lure Ball, Fast Ball",
        163: "Light Ball, Friend Ball, Moon Ball, Love Ball, Normal Box, Gorgeous Box, Sun Stone",
        170: "Polkadot Bow, -, Up-Grade, Berry, Gold Berry, Squirtbottle, -, Park Ball, Rainbow Wing",
        180: "Brick Piece, Surf Mail, Liteblue Mail, Portrait Mail, Lovely Mail, Eon Mail, Morph Mail",
        187: "Bluesky Mail, Music Mail, Mirage Mail",
    }
)
CRYSTAL_MACHINES = (
    *(f"TM{number:02}" for number in range(1, 51)),
    *(f"HM{number:02}" for number in range(1, 8)),
)


# English names for the maps of Emerald, which are numbered within groups.

_HOENN_ROUTES = ", ".join(f"Route {number}" for number in range(101, 135))
EMERALD_PLACES = _grouped(
    {
        0: "Petalburg City, Slateport City, Mauville City, Rustboro City, Fortree City, Lilycove City, "
        "Mossdeep City, Sootopolis City, Ever Grande City, Littleroot Town, Oldale Town, Dewford Town, "
        f"Lavaridge Town, Fallarbor Town, Verdanturf Town, Pacifidlog Town, {_HOENN_ROUTES}, Underwater*7",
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


# English names for the numbers by which Red, Green, Blue and Yellow know maps, species and items.

GEN1_PLACES = _numbered(
    {
        0x00: "Pallet Town, Viridian City, Pewter City, Cerulean City, Lavender Town, Vermilion City",
        0x06: "Celadon City, Fuchsia City, Cinnabar Island, Indigo Plateau, Saffron City, -, Route 1",
        0x0D: "Route 2, Route 3, Route 4, Route 5, Route 6, Route 7, Route 8, Route 9, Route 10, Route 11",
        0x17: "Route 12, Route 13, Route 14, Route 15, Route 16, Route 17, Route 18, Route 19, Route 20",
        0x20: "Route 21, Route 22, Route 23, Route 24, Route 25, Home 1F, Home 2F, Rival's House, Oak's Lab",
        0x29: "Viridian Pokémon Center, Viridian Mart, Viridian School House, Viridian Nickname House",
        0x2D: "Viridian Gym, Diglett's Cave Route 2, Viridian Forest North Gate, Route 2 Trade House",
        0x31: "Route 2 Gate, Viridian Forest South Gate, Viridian Forest, Museum 1F, Museum 2F, Pewter Gym",
        0x37: "Pewter Nidoran House, Pewter Mart, Pewter Speech House, Pewter Pokémon Center, Mt. Moon 1F",
        0x3C: "Mt. Moon B1F, Mt. Moon B2F, Cerulean Trashed House, Cerulean House, Cerulean Pokémon Center",
        0x41: "Cerulean Gym, Bike Shop, Cerulean Mart, Mt. Moon Pokémon Center, -, Route 5 Gate",
        0x47: "Underground Path Route 5, Daycare, Route 6 Gate, Underground Path Route 6, -, Route 7 Gate",
        0x4D: "Underground Path Route 7, -, Route 8 Gate, Underground Path Route 8",
        0x51: "Rock Tunnel Pokémon Center, Rock Tunnel 1F, Power Plant, Route 11 Gate 1F",
        0x55: "Diglett's Cave Route 11, Route 11 Gate 2F, Route 12 Gate 1F, Bill's House",
        0x59: "Vermilion Pokémon Center, Pokémon Fan Club, Vermilion Mart, Vermilion Gym",
        0x5D: "Vermilion Pidgey House, Vermilion Dock, S.S. Anne 1F, S.S. Anne 2F, S.S. Anne 3F",
        0x62: "S.S. Anne B1F, S.S. Anne Bow, S.S. Anne Kitchen, S.S. Anne Captain's Room",
        0x66: "S.S. Anne 1F Rooms, S.S. Anne 2F Rooms, S.S. Anne B1F Rooms, -, -, -, Victory Road 1F, -, -",
        0x6F: "-, -, Lance's Room, -, -, -, -, Hall of Fame, Underground Path North South, Champion's Room",
        0x79: "Underground Path West East, Celadon Mart 1F, Celadon Mart 2F, Celadon Mart 3F",
        0x7D: "Celadon Mart 4F, Celadon Mart Roof, Celadon Mart Elevator, Celadon Mansion 1F",
        0x81: "Celadon Mansion 2F, Celadon Mansion 3F, Celadon Mansion Roof, Celadon Mansion Roof House",
        0x85: "Celadon Pokémon Center, Celadon Gym, Game Corner, Celadon Mart 5F, Game Corner Prize Room",
        0x8A: "Celadon Diner, Celadon Chief House, Celadon Hotel, Lavender Pokémon Center, Pokémon Tower 1F",
        0x8F: "Pokémon Tower 2F, Pokémon Tower 3F, Pokémon Tower 4F, Pokémon Tower 5F, Pokémon Tower 6F",
        0x94: "Pokémon Tower 7F, Mr. Fuji's House, Lavender Mart, Lavender Cubone House, Fuchsia Mart",
        0x99: "Fuchsia Bill's Grandpa's House, Fuchsia Pokémon Center, Warden's House, Safari Zone Gate",
        0x9D: "Fuchsia Gym, Fuchsia Meeting Room, Seafoam Islands B1F, Seafoam Islands B2F",
        0xA1: "Seafoam Islands B3F, Seafoam Islands B4F, Vermilion Old Rod House, Fuchsia Good Rod House",
        0xA5: "Pokémon Mansion 1F, Cinnabar Gym, Cinnabar Lab, Cinnabar Lab Trade Room",
        0xA9: "Cinnabar Lab Metronome Room, Cinnabar Lab Fossil Room, Cinnabar Pokémon Center",
        0xAC: "Cinnabar Mart, -, Indigo Plateau Lobby, Copycat's House 1F, Copycat's House 2F",
        0xB1: "Fighting Dojo, Saffron Gym, Saffron Pidgey House, Saffron Mart, Silph Co. 1F",
        0xB6: "Saffron Pokémon Center, Mr. Psychic's House, Route 15 Gate 1F, Route 15 Gate 2F",
        0xBA: "Route 16 Gate 1F, Route 16 Gate 2F, Route 16 Fly House, Route 12 Super Rod House",
        0xBE: "Route 18 Gate 1F, Route 18 Gate 2F, Seafoam Islands 1F, Route 22 Gate, Victory Road 2F",
        0xC3: "Route 12 Gate 2F, Vermilion Trade House, Diglett's Cave, Victory Road 3F, Rocket Hideout B1F",
        0xC8: "Rocket Hideout B2F, Rocket Hideout B3F, Rocket Hideout B4F, Rocket Hideout Elevator, -, -, -",
        0xCF: "Silph Co. 2F, Silph Co. 3F, Silph Co. 4F, Silph Co. 5F, Silph Co. 6F, Silph Co. 7F",
        0xD5: "Silph Co. 8F, Pokémon Mansion 2F, Pokémon Mansion 3F, Pokémon Mansion B1F, Safari Zone East",
        0xDA: "Safari Zone North, Safari Zone West, Safari Zone Center, Safari Zone Center Rest House",
        0xDE: "Safari Zone Secret House, Safari Zone West Rest House, Safari Zone East Rest House",
        0xE1: "Safari Zone North Rest House, Cerulean Cave 2F, Cerulean Cave B1F, Cerulean Cave 1F",
        0xE5: "Name Rater's House, Cerulean Badge House, -, Rock Tunnel B1F, Silph Co. 9F, Silph Co. 10F",
        0xEB: "Silph Co. 11F, Silph Co. Elevator, -, -, Trade Center, Colosseum, -, -, -, -, Lorelei's Room",
        0xF6: "Bruno's Room, Agatha's Room, Summer Beach House",
    }
)
GEN1_SPECIES = _numbered(
    {
        0x00: "-, Rhydon, Kangaskhan, Nidoran♂, Clefairy, Spearow, Voltorb, Nidoking, Slowbro, Ivysaur",
        0x0A: "Exeggutor, Lickitung, Exeggcute, Grimer, Gengar, Nidoran♀, Nidoqueen, Cubone, Rhyhorn",
        0x13: "Lapras, Arcanine, Mew, Gyarados, Shellder, Tentacool, Gastly, Scyther, Staryu, Blastoise",
        0x1D: "Pinsir, Tangela, -, -, Growlithe, Onix, Fearow, Pidgey, Slowpoke, Kadabra, Graveler, Chansey",
        0x29: "Machoke, Mr. Mime, Hitmonlee, Hitmonchan, Arbok, Parasect, Psyduck, Drowzee, Golem, -",
        0x33: "Magmar, -, Electabuzz, Magneton, Koffing, -, Mankey, Seel, Diglett, Tauros, -, -, -",
        0x40: "Farfetch'd, Venonat, Dragonite, -, -, -, Doduo, Poliwag, Jynx, Moltres, Articuno, Zapdos",
        0x4C: "Ditto, Meowth, Krabby, -, -, -, Vulpix, Ninetales, Pikachu, Raichu, -, -, Dratini, Dragonair",
        0x5A: "Kabuto, Kabutops, Horsea, Seadra, -, -, Sandshrew, Sandslash, Omanyte, Omastar, Jigglypuff",
        0x65: "Wigglytuff, Eevee, Flareon, Jolteon, Vaporeon, Machop, Zubat, Ekans, Paras, Poliwhirl",
        0x6F: "Poliwrath, Weedle, Kakuna, Beedrill, -, Dodrio, Primeape, Dugtrio, Venomoth, Dewgong, -, -",
        0x7B: "Caterpie, Metapod, Butterfree, Machamp, -, Golduck, Hypno, Golbat, Mewtwo, Snorlax, Magikarp",
        0x86: "-, -, Muk, -, Kingler, Cloyster, -, Electrode, Clefable, Weezing, Persian, Marowak, -",
        0x93: "Haunter, Abra, Alakazam, Pidgeotto, Pidgeot, Starmie, Bulbasaur, Venusaur, Tentacruel, -",
        0x9D: "Goldeen, Seaking, -, -, -, -, Ponyta, Rapidash, Rattata, Raticate, Nidorino, Nidorina",
        0xA9: "Geodude, Porygon, Aerodactyl, -, Magnemite, -, -, Charmander, Squirtle, Charmeleon",
        0xB3: "Wartortle, Charizard, -, -, -, -, Oddish, Gloom, Vileplume, Bellsprout, Weepinbell",
        0xBE: "Victreebel",
    }
)
GEN1_ITEMS = _numbered(
    {
        0x00: "-, Master Ball, Ultra Ball, Great Ball, Poké Ball, Town Map, Bicycle, -, Safari Ball",
        0x09: "Pokédex, Moon Stone, Antidote, Burn Heal, Ice Heal, Awakening, Parlyz Heal, Full Restore",
        0x11: "Max Potion, Hyper Potion, Super Potion, Potion, Boulder Badge, Cascade Badge, Thunder Badge",
        0x18: "Rainbow Badge, Soul Badge, Marsh Badge, Volcano Badge, Earth Badge, Escape Rope, Repel",
        0x1F: "Old Amber, Fire Stone, Thunder Stone, Water Stone, HP Up, Protein, Iron, Carbos, Calcium",
        0x28: "Rare Candy, Dome Fossil, Helix Fossil, Secret Key, -, Bike Voucher, X Accuracy, Leaf Stone",
        0x30: "Card Key, Nugget, -, Poké Doll, Full Heal, Revive, Max Revive, Guard Spec., Super Repel",
        0x39: "Max Repel, Dire Hit, Coin, Fresh Water, Soda Pop, Lemonade, S.S. Ticket, Gold Teeth",
        0x41: "X Attack, X Defend, X Speed, X Special, Coin Case, Oak's Parcel, Itemfinder, Silph Scope",
        0x49: "Poké Flute, Lift Key, Exp. All, Old Rod, Good Rod, Super Rod, PP Up, Ether, Max Ether",
        0x52: "Elixer, Max Elixer",
    }
)
GEN1_ITEMS |= {0xC3 + number: f"HM{number:02}" for number in range(1, 6)}
GEN1_ITEMS |= {0xC8 + number: f"TM{number:02}" for number in range(1, 51)}


# English names for the maps of FireRed and LeafGreen, which are numbered within groups.

_DUNGEONS, _OUTDOORS, _FIRST_TOWN_INDOORS, _FIRST_SEVII_INDOORS = 1, 3, 4, 31
_TOWN_NAMES = [GEN1_PLACES[number] for number in range(len(TOWNS))]
_KANTO_ROUTES = (*range(1, 22), *range(21, 26))  # Route 21 is two maps
# Each name holds up to the next number.
_DUNGEON_NAMES = {
    0: "Viridian Forest",
    1: "Mt. Moon",
    4: "S.S. Anne",
    30: "Underground Path",
    36: "Diglett's Cave",
    39: "Victory Road",
    42: "Rocket Hideout",
    47: "Silph Co.",
    59: "Pokémon Mansion",
    63: "Safari Zone",
    72: "Cerulean Cave",
    75: "Pokémon League",
    80: "Hall of Fame",
    81: "Rock Tunnel",
    83: "Seafoam Islands",
    88: "Pokémon Tower",
    95: "Power Plant",
    96: "Sevii Islands",
}
_FIRERED_PLACES = {
    **{(_OUTDOORS, number): name for number, name in enumerate(_TOWN_NAMES)},
    (_OUTDOORS, 11): "Saffron City",
    **{(_OUTDOORS, number): f"Route {route}" for number, route in enumerate(_KANTO_ROUTES, 19)},
    (4, 0): "Home 1F",
    (4, 1): "Home 2F",
    (4, 2): "Rival's House",
    (4, 3): "Oak's Lab",
    (5, 1): "Viridian Gym",
    (5, 3): "Viridian Mart",
    (5, 4): "Viridian Pokémon Center",
    (6, 2): "Pewter Gym",
    (7, 5): "Cerulean Gym",
    (9, 6): "Vermilion Gym",
    (10, 16): "Celadon Gym",
    (11, 3): "Fuchsia Gym",
    (12, 0): "Cinnabar Gym",
    (14, 3): "Saffron Gym",
    (15, 0): "Viridian Forest South Gate",
    (15, 3): "Viridian Forest North Gate",
    (30, 0): "Bill's House",
}
_ROUTES_WITH_HOUSES = (2, 4, 5, 6, 7, 8, 10, 11, 12, 15, 16, 18, 19, 22, 23, 25)
_INDOORS = dict(
    enumerate([*_TOWN_NAMES, *(f"Route {route}" for route in _ROUTES_WITH_HOUSES)], _FIRST_TOWN_INDOORS)
)


@lru_cache(maxsize=8)
def firered_place(group: int, number: int) -> str:
    """Return the name of a map of FireRed or LeafGreen."""
    if (group, number) in _FIRERED_PLACES:
        return _FIRERED_PLACES[group, number]
    if group == _DUNGEONS:
        return _DUNGEON_NAMES[max(first for first in _DUNGEON_NAMES if first <= number)]
    if group in _INDOORS:
        return f"{_INDOORS[group]}, indoors"
    return "Sevii Islands" if group == _OUTDOORS or group >= _FIRST_SEVII_INDOORS else f"Map {group}.{number}"


# English names for the numbers by which the GBA games know items.

GEN3_ITEMS = _numbered(
    {
        1: "Master Ball, Ultra Ball, Great Ball, Poké Ball, Safari Ball, Net Ball, Dive Ball, Nest Ball",
        9: "Repeat Ball, Timer Ball, Luxury Ball, Premier Ball, Potion, Antidote, Burn Heal, Ice Heal",
        17: "Awakening, Parlyz Heal, Full Restore, Max Potion, Hyper Potion, Super Potion, Full Heal, Revive",
        25: "Max Revive, Fresh Water, Soda Pop, Lemonade, Moomoo Milk, Energy Powder, Energy Root",
        32: "Heal Powder, Revival Herb, Ether, Max Ether, Elixir, Max Elixir, Lava Cookie, Blue Flute",
        40: "Yellow Flute, Red Flute, Black Flute, White Flute, Berry Juice, Sacred Ash, Shoal Salt",
        47: "Shoal Shell, Red Shard, Blue Shard, Yellow Shard, Green Shard",
        63: "HP Up, Protein, Iron, Carbos, Calcium, Rare Candy, PP Up, Zinc, PP Max, -, Guard Spec.",
        74: "Dire Hit, X Attack, X Defend, X Speed, X Accuracy, X Special, Poké Doll, Fluffy Tail",
        83: "Super Repel, Max Repel, Escape Rope, Repel",
        93: "Sun Stone, Moon Stone, Fire Stone, Thunder Stone, Water Stone, Leaf Stone",
        103: "Tiny Mushroom, Big Mushroom, -, Pearl, Big Pearl, Stardust, Star Piece, Nugget, Heart Scale",
        121: "Orange Mail, Harbor Mail, Glitter Mail, Mech Mail, Wood Mail, Wave Mail, Bead Mail",
        128: "Shadow Mail, Tropic Mail, Dream Mail, Fab Mail, Retro Mail, Cheri Berry, Chesto Berry",
        135: "Pecha Berry, Rawst Berry, Aspear Berry, Leppa Berry, Oran Berry, Persim Berry, Lum Berry",
        142: "Sitrus Berry, Figy Berry, Wiki Berry, Mago Berry, Aguav Berry, Iapapa Berry, Razz Berry",
        149: "Bluk Berry, Nanab Berry, Wepear Berry, Pinap Berry, Pomeg Berry, Kelpsy Berry, Qualot Berry",
        156: "Hondew Berry, Grepa Berry, Tamato Berry, Cornn Berry, Magost Berry, Rabuta Berry, Nomel Berry",
        163: "Spelon Berry, Pamtre Berry, Watmel Berry, Durin Berry, Belue Berry, Liechi Berry, Ganlon Berry",
        170: "Salac Berry, Petaya Berry, Apicot Berry, Lansat Berry, Starf Berry, Enigma Berry",
        179: "Bright Powder, White Herb, Macho Brace, Exp. Share, Quick Claw, Soothe Bell, Mental Herb",
        186: "Choice Band, King's Rock, Silver Powder, Amulet Coin, Cleanse Tag, Soul Dew, Deep Sea Tooth",
        193: "Deep Sea Scale, Smoke Ball, Everstone, Focus Band, Lucky Egg, Scope Lens, Metal Coat",
        200: "Leftovers, Dragon Scale, Light Ball, Soft Sand, Hard Stone, Miracle Seed, Black Glasses",
        207: "Black Belt, Magnet, Mystic Water, Sharp Beak, Poison Barb, Never-Melt Ice, Spell Tag",
        214: "Twisted Spoon, Charcoal, Dragon Fang, Silk Scarf, Up-Grade, Shell Bell, Sea Incense",
        221: "Lax Incense, Lucky Punch, Metal Powder, Thick Club, Stick",
        254: "Red Scarf, Blue Scarf, Pink Scarf, Green Scarf, Yellow Scarf, Mach Bike, Coin Case, Itemfinder",
        262: "Old Rod, Good Rod, Super Rod, S.S. Ticket, Contest Pass, -, Wailmer Pail, Devon Goods",
        270: "Soot Sack, Basement Key, Acro Bike, Pokéblock Case, Letter, Eon Ticket, Red Orb, Blue Orb",
        278: "Scanner, Go-Goggles, Meteorite, Rm. 1 Key, Rm. 2 Key, Rm. 4 Key, Rm. 6 Key, Storage Key",
        286: "Root Fossil, Claw Fossil, Devon Scope",
        349: "Oak's Parcel, Poké Flute, Secret Key, Bike Voucher, Gold Teeth, Old Amber, Card Key, Lift Key",
        357: "Helix Fossil, Dome Fossil, Silph Scope, Bicycle, Town Map, VS Seeker, Fame Checker, TM Case",
        365: "Berry Pouch, Teachy TV, Tri-Pass, Rainbow Pass, Tea, Mystic Ticket, Aurora Ticket, Powder Jar",
        373: "Ruby, Sapphire, Magma Emblem, Old Sea Map",
    }
)
GEN3_ITEMS |= {288 + number: f"TM{number:02}" for number in range(1, 51)}
GEN3_ITEMS |= {338 + number: f"HM{number:02}" for number in range(1, 9)}

# English names of species from the second generation on. Up to 251 the numbers are the Pokédex's.

_NATIONAL_SPECIES = _numbered(
    {
        1: "Bulbasaur, Ivysaur, Venusaur, Charmander, Charmeleon, Charizard, Squirtle, Wartortle, Blastoise",
        10: "Caterpie, Metapod, Butterfree, Weedle, Kakuna, Beedrill, Pidgey, Pidgeotto, Pidgeot, Rattata",
        20: "Raticate, Spearow, Fearow, Ekans, Arbok, Pikachu, Raichu, Sandshrew, Sandslash, Nidoran♀",
        30: "Nidorina, Nidoqueen, Nidoran♂, Nidorino, Nidoking, Clefairy, Clefable, Vulpix, Ninetales",
        39: "Jigglypuff, Wigglytuff, Zubat, Golbat, Oddish, Gloom, Vileplume, Paras, Parasect, Venonat",
        49: "Venomoth, Diglett, Dugtrio, Meowth, Persian, Psyduck, Golduck, Mankey, Primeape, Growlithe",
        59: "Arcanine, Poliwag, Poliwhirl, Poliwrath, Abra, Kadabra, Alakazam, Machop, Machoke, Machamp",
        69: "Bellsprout, Weepinbell, Victreebel, Tentacool, Tentacruel, Geodude, Graveler, Golem, Ponyta",
        78: "Rapidash, Slowpoke, Slowbro, Magnemite, Magneton, Farfetch'd, Doduo, Dodrio, Seel, Dewgong",
        88: "Grimer, Muk, Shellder, Cloyster, Gastly, Haunter, Gengar, Onix, Drowzee, Hypno, Krabby, Kingler",
        100: "Voltorb, Electrode, Exeggcute, Exeggutor, Cubone, Marowak, Hitmonlee, Hitmonchan, Lickitung",
        109: "Koffing, Weezing, Rhyhorn, Rhydon, Chansey, Tangela, Kangaskhan, Horsea, Seadra, Goldeen",
        119: "Seaking, Staryu, Starmie, Mr. Mime, Scyther, Jynx, Electabuzz, Magmar, Pinsir, Tauros",
        129: "Magikarp, Gyarados, Lapras, Ditto, Eevee, Vaporeon, Jolteon, Flareon, Porygon, Omanyte",
        139: "Omastar, Kabuto, Kabutops, Aerodactyl, Snorlax, Articuno, Zapdos, Moltres, Dratini, Dragonair",
        149: "Dragonite, Mewtwo, Mew, Chikorita, Bayleef, Meganium, Cyndaquil, Quilava, Typhlosion, Totodile",
        159: "Croconaw, Feraligatr, Sentret, Furret, Hoothoot, Noctowl, Ledyba, Ledian, Spinarak, Ariados",
        169: "Crobat, Chinchou, Lanturn, Pichu, Cleffa, Igglybuff, Togepi, Togetic, Natu, Xatu, Mareep",
        180: "Flaaffy, Ampharos, Bellossom, Marill, Azumarill, Sudowoodo, Politoed, Hoppip, Skiploom",
        189: "Jumpluff, Aipom, Sunkern, Sunflora, Yanma, Wooper, Quagsire, Espeon, Umbreon, Murkrow",
        199: "Slowking, Misdreavus, Unown, Wobbuffet, Girafarig, Pineco, Forretress, Dunsparce, Gligar",
        208: "Steelix, Snubbull, Granbull, Qwilfish, Scizor, Shuckle, Heracross, Sneasel, Teddiursa",
        217: "Ursaring, Slugma, Magcargo, Swinub, Piloswine, Corsola, Remoraid, Octillery, Delibird, Mantine",
        227: "Skarmory, Houndour, Houndoom, Kingdra, Phanpy, Donphan, Porygon2, Stantler, Smeargle, Tyrogue",
        237: "Hitmontop, Smoochum, Elekid, Magby, Miltank, Blissey, Raikou, Entei, Suicune, Larvitar",
        247: "Pupitar, Tyranitar, Lugia, Ho-Oh, Celebi",
        277: "Treecko, Grovyle, Sceptile, Torchic, Combusken, Blaziken, Mudkip, Marshtomp, Swampert",
        286: "Poochyena, Mightyena, Zigzagoon, Linoone, Wurmple, Silcoon, Beautifly, Cascoon, Dustox, Lotad",
        296: "Lombre, Ludicolo, Seedot, Nuzleaf, Shiftry, Nincada, Ninjask, Shedinja, Taillow, Swellow",
        306: "Shroomish, Breloom, Spinda, Wingull, Pelipper, Surskit, Masquerain, Wailmer, Wailord, Skitty",
        316: "Delcatty, Kecleon, Baltoy, Claydol, Nosepass, Torkoal, Sableye, Barboach, Whiscash, Luvdisc",
        326: "Corphish, Crawdaunt, Feebas, Milotic, Carvanha, Sharpedo, Trapinch, Vibrava, Flygon, Makuhita",
        336: "Hariyama, Electrike, Manectric, Numel, Camerupt, Spheal, Sealeo, Walrein, Cacnea, Cacturne",
        346: "Snorunt, Glalie, Lunatone, Solrock, Azurill, Spoink, Grumpig, Plusle, Minun, Mawile, Meditite",
        357: "Medicham, Swablu, Altaria, Wynaut, Duskull, Dusclops, Roselia, Slakoth, Vigoroth, Slaking",
        367: "Gulpin, Swalot, Tropius, Whismur, Loudred, Exploud, Clamperl, Huntail, Gorebyss, Absol",
        377: "Shuppet, Banette, Seviper, Zangoose, Relicanth, Aron, Lairon, Aggron, Castform, Volbeat",
        387: "Illumise, Lileep, Cradily, Anorith, Armaldo, Ralts, Kirlia, Gardevoir, Bagon, Shelgon",
        397: "Salamence, Beldum, Metang, Metagross, Regirock, Regice, Registeel, Kyogre, Groudon, Rayquaza",
        407: "Latias, Latios, Jirachi, Deoxys, Chimecho",
    }
)
NATIONAL = tuple(_NATIONAL_SPECIES.values())  # Kanto's 151, Johto's 100 and Hoenn's 135


def member(species: int, level: int, hp: int, max_hp: int, *, egg: bool) -> Member:
    """Return a party member. An egg hides its species, as it does from the player, and has no health."""
    if egg:
        return Member("Egg", level, 0, 0)
    return Member(_NATIONAL_SPECIES.get(species, f"Species {species}"), level, hp, max_hp)
