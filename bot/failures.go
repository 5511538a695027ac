package bot

func failureRules() []rule { return nil }
