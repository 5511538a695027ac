package bot

func commandRules(Options) []rule { return nil }
