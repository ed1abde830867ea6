"""English names for the numbers by which Crystal knows maps and items."""

from harness.games.pokemon.numbering import grouped, numbered

PLACES = grouped(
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
ITEMS = numbered(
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
MACHINES = (*(f"TM{number:02}" for number in range(1, 51)), *(f"HM{number:02}" for number in range(1, 8)))
