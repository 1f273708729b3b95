"""The docks in which the problem and the selected run are set."""
