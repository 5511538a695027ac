package view

import "time"

// KeepReadings keeps a slow machine from outliving a reading of an extended repository.
func (r *Reader) KeepReadings() { r.baseLife = time.Hour }
