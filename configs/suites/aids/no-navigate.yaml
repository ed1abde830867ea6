extends: assisted-v1
yardstick: {navigate: false}
