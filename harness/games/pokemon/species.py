"""English names of species from the second generation on. Up to 251 the numbers are the Pokédex's."""

from harness.games.pokemon.numbering import numbered
from harness.games.reading import Member

_NAMES = numbered(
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
NATIONAL = tuple(_NAMES.values())  # Kanto's 151, Johto's 100 and Hoenn's 135


def member(species: int, level: int, hp: int, max_hp: int, *, egg: bool) -> Member:
    """What is inside an egg is no more known to the log than to the player, and it cannot fight."""
    if egg:
        return Member("Egg", level, 0, 0)
    return Member(_NAMES.get(species, f"Species {species}"), level, hp, max_hp)
