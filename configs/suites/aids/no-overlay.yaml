extends: assisted-v1
yardstick: {overlay: false}
