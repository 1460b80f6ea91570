"""Shows tables, plans, profiles and progress in terminals and notebooks."""
