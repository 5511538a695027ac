package forge

// Tags reads and writes tags and releases.
type Tags interface{}
