from survsynth.cli import main

raise SystemExit(main())
