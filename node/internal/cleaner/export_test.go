package cleaner

// Collide gives all keys of a job one hash.
func (j *Job) Collide() { j.hash = func([]byte) uint64 { return 7 } }
