description: Two scripted players on eight of Errand's worlds. It needs no key and no ROM.
models: [solver, random]
rom: errand
seeds: 8
goal: parcel
max_turns: 45
