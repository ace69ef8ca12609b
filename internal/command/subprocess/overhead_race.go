//go:build race

package subprocess

// memoryOverhead is roughly how many times more memory a process needs under the race detector. Limits do not count that.
const memoryOverhead = 4
