"""The lab reads runs and plays many of them. Playing one run needs nothing from here."""
