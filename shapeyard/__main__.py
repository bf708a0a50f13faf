from shapeyard.cli.app import main

main()
