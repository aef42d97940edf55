from deapclust.cli.main import main

raise SystemExit(main())
