package subprocess

import "time"

// MinMemory is the least memory limit that leaves room for any work.
const MinMemory = 128 << 20

// DefaultStopTimeout is enough for a delete to roll back and write its receipt.
const DefaultStopTimeout = 10 * time.Second

// Limits apply to the children of a pool. Sizes are in bytes.
type Limits struct {
	Memory      int64         // a child that uses more is killed
	TotalMemory int64         // when all children together use more, the largest is killed; 0 is no limit
	RowMemory   int64         // how much a task's rows may fill before they spill to disk
	StopTimeout time.Duration // how long a child has to end its task when it is asked to, before it is killed
}

// Sizing is what Limits are derived from. Sizes are in bytes.
type Sizing struct {
	Machine    int64 // see MachineMemory
	Memory     int64 // the limit that the user has asked for, or 0
	RowMemory  int64 // the most that the user wants rows to fill
	MaxRunning int
}

// Limits returns limits under which ordinary work spills to disk long before it would be killed.
func (s Sizing) Limits() Limits {
	limits := Limits{Memory: s.Memory, TotalMemory: s.Machine - s.Machine/8, StopTimeout: DefaultStopTimeout}
	if limits.Memory == 0 {
		wanted := max(s.Machine/2, 3*s.RowMemory)
		limits.Memory = max(min(wanted, s.Machine-s.Machine/4), MinMemory)
	}
	const leastForRows = 16 << 20
	shareOfMachine := max(s.Machine/2/int64(s.MaxRunning), leastForRows)
	limits.RowMemory = min(s.RowMemory, limits.Memory/3, shareOfMachine)
	return limits
}

// MachineMemory returns the size of the machine's memory, or the limit of this process's control group if that is less.
func MachineMemory() int64 {
	const assumed = 8 << 30 // where the system does not tell
	if size := machineMemory(); size > 0 {
		return size
	}
	return assumed
}
