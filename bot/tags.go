package bot

func tagRules() []rule { return nil }

func tagCommands() []command { return nil }
