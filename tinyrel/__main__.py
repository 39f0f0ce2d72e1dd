from tinyrel.cli import main

main()
