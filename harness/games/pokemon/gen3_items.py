"""English names for the numbers by which the GBA games know items."""

from harness.games.pokemon.numbering import numbered

ITEMS = numbered(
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
ITEMS |= {288 + number: f"TM{number:02}" for number in range(1, 51)}
ITEMS |= {338 + number: f"HM{number:02}" for number in range(1, 9)}
