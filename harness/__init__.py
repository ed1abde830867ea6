"""Everything that feeds the loop or reads its log."""
