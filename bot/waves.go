package bot

func waveRules(Options) []rule { return nil }

func waveCommands(Options) []command { return nil }
