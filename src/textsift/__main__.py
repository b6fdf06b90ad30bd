from textsift.cli.main import main

main()
