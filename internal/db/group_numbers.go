package db

import (
	"math/bits"
	"slices"
	"strconv"
)

// groupNumbers is GroupKeys for keys that are each one whole number in its plain spelling, and reports false for any others.
// Sorting is quicker than a map of texts. It also leaves the members in the order in which their rows will be read.
func groupNumbers(keys []Row) (members []int, distinct []Row, ok bool) {
	numbers := make([]int64, len(keys))
	digits := 0
	for i, key := range keys {
		if len(key) != 1 || len(key[0]) == 0 {
			return nil, nil, false
		}
		var err error
		numbers[i], err = strconv.ParseInt(string(key[0]), 10, 64)
		if err != nil || key[0][0] < '1' && string(key[0]) != strconv.FormatInt(numbers[i], 10) {
			return nil, nil, false
		}
		digits += len(key[0])
	}
	// Each word holds a number's distance from the least, and below that its place.
	least := slices.Min(numbers)
	placeBits := bits.Len(uint(len(keys)))
	if bits.Len64(uint64(slices.Max(numbers)-least))+placeBits > 64 {
		return nil, nil, false
	}
	words := make([]uint64, len(keys))
	for i, number := range numbers {
		words[i] = uint64(number-least)<<placeBits | uint64(i)
	}
	slices.Sort(words)

	members = make([]int, len(keys))
	distinct = make([]Row, 0, len(keys))
	cells := make([][]byte, len(keys))
	text := make([]byte, 0, digits)
	for i, word := range words {
		if i == 0 || word>>placeBits != words[i-1]>>placeBits {
			start, member := len(text), len(distinct)
			text = strconv.AppendInt(text, least+int64(word>>placeBits), 10)
			cells[member] = text[start:len(text):len(text)]
			distinct = append(distinct, cells[member:member+1:member+1])
		}
		members[word&(1<<placeBits-1)] = len(distinct) - 1
	}
	return members, distinct, true
}
