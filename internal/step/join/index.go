package join

import (
	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/spill"
	"gooseneck/internal/kit/packed"
)

// index holds the lookup rows: in a hash table while they fit in the budget, and otherwise all of them in a sorter.
type index struct {
	budget  *spill.Budget
	claim   *spill.Claim
	table   *packed.Table
	latest  []int // for each key of the table, its last record
	records packed.Store
	numbers []int // the numbers that the table gave the keys of the latest batch
	sorter  *spill.Sorter
}

func (x *index) add(keys, records *packed.List) error {
	if x.sorter == nil && !x.claim.Cover(x.table.Size()+8*int64(len(x.latest))+x.records.Size()) {
		if err := x.spill(); err != nil {
			return err
		}
	}
	if x.sorter != nil {
		return packed.AddAll(x.sorter, keys, records)
	}
	x.numbers = x.table.AddAll(keys, x.numbers)
	x.latest = append(x.latest, make([]int, x.table.Len()-len(x.latest))...)
	for row, number := range x.numbers {
		x.latest[number] = x.records.Len()
		x.records.Add(records.At(row))
	}
	return nil
}

func (x *index) spill() error {
	x.sorter = spill.NewSorter(x.budget)
	for number, latest := range x.latest {
		if err := x.sorter.Add(x.table.Key(number), x.records.At(latest)); err != nil {
			return err
		}
	}
	x.table, x.latest, x.records = nil, nil, packed.Store{}
	x.claim.Release()
	return nil
}

// find returns the looked-up values for each key, or fallback where there are none. The index must not have spilled.
func (x *index) find(keys *packed.List, fallback []byte, codec *packed.Codec) *batch.Batch {
	const short = 128 // a longer record is unpacked once for all the rows that match it, so that they share its texts
	found := packed.NewList()
	picks := x.table.FindAll(keys, nil)
	long := map[int]int{}
	defer found.Recycle()
	for row, number := range picks {
		record := fallback
		if number >= 0 {
			record = x.records.At(x.latest[number])
		}
		if len(record) > short {
			if pick, seen := long[number]; seen {
				picks[row] = pick
				continue
			}
			long[number] = found.Len()
		}
		picks[row] = found.Len()
		found.Add(record)
	}
	values := codec.Decode(found)
	if values.Len < len(picks) {
		return values.Take(picks)
	}
	return values
}

func (x *index) close() {
	x.claim.Release()
	if x.sorter != nil {
		x.sorter.Close()
	}
}
