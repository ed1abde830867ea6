extends: assisted-v1
yardstick: {game_facts: false}
