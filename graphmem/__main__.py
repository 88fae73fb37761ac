from graphmem.interfaces.cli import main

main()
