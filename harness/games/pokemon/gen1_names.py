"""English names for the numbers by which Red, Green, Blue and Yellow know maps, species and items."""

from harness.games.pokemon.numbering import numbered

PLACES = numbered(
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
SPECIES = numbered(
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
ITEMS = numbered(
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
ITEMS |= {0xC3 + number: f"HM{number:02}" for number in range(1, 6)}
ITEMS |= {0xC8 + number: f"TM{number:02}" for number in range(1, 51)}
