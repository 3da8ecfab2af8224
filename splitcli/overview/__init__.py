"""What `report` finds: the results of the other commands, side by side."""
