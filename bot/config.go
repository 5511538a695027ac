package bot

func configRules() []rule { return nil }
