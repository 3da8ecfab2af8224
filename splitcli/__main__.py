from splitcli.cli.main import main

main()
