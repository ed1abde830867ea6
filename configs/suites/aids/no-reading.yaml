extends: assisted-v1
yardstick: {reading: false}
