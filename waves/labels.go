package waves

import (
	"landfall/internal/forge"
	"landfall/waves/internal/contract"
)

// Labels lists the labels that waves use. The bot creates any that is missing when it needs it.
func Labels() []forge.Label { return contract.Labels() }
