# The official notebook takes its place.
extends: assisted-v1
yardstick: {knowledge_base: false}
notes_budget: 1000
notes_limit: 1250
