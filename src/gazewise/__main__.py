from gazewise.cli import main

main()
