//go:build !race

package subprocess

const memoryOverhead = 1
