"""graphmem and its peers behind one interface, and what it takes to run them side by side."""
