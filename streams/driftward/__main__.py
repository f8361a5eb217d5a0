from driftward.cli.main import main

main()
