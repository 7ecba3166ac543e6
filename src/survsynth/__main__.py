from survsynth.cli.main import main

raise SystemExit(main())
