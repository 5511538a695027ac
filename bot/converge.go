package bot

func convergeRules() []rule { return nil }

func convergeCommands() []command { return nil }
