package dimension

import (
	"cmp"
	"slices"
	"strconv"

	"gooseneck/internal/db"
	"gooseneck/internal/kit/dbstep"
)

// Several changes of a member can have one stored date, as in a DATE column. Only the last is then valid on that date,
// so when the rows are loaded again, each of them looks like a change. Such a row reopens the version that it made
// before, and after the last of them all versions are as they were. This needs no knowledge of the rows still to come.

// keyRange spans the surrogate keys that this run has given out.
type keyRange struct {
	low, high int64
	isSet     bool
}

func (k *keyRange) add(key int64) {
	if !k.isSet {
		*k = keyRange{key, key, true}
	}
	k.low = min(k.low, key)
	k.high = max(k.high, key)
}

func (k *keyRange) contains(key int64) bool { return k.isSet && k.low <= key && key <= k.high }

// isFromThisRun reports whether a version was inserted by this run. One that is still to be sent has no key yet.
func (h *history) isFromThisRun(v *version) bool {
	key, err := wholeNumber(h.Conn, &h.key, v.key[0])
	return err != nil || h.newKeys.contains(key)
}

// numberOf gives a version's number. One that has none counts as 0.
func (h *history) numberOf(v *version) int64 {
	n, _ := wholeNumber(h.Conn, &h.number, v.cells[0])
	return n
}

// isNewVersion reports whether attributes differ from a version's in a column that starts new versions.
func (h *history) isNewVersion(v *version, stored db.Row) bool {
	for i, how := range h.changes {
		if how == "new version" && !h.target.SameValue(&h.attributes[i], v.cells[1+i], stored[i]) {
			return true
		}
	}
	return false
}

// versionAfterReopening returns the version that an item is to be compared with. That is the valid one, unless an
// earlier run has ended a version with the item's attributes on the item's own date. That one then takes its place.
func (h *history) versionAfterReopening(r *dbstep.Item, stored db.Row, member int, versions []*version, changes *db.Changes) *version {
	valid := h.versionFor(versions, r)
	if valid == nil || len(versions) == 1 || h.DateField == "" || !h.isNewVersion(valid, stored) || h.isFromThisRun(valid) {
		return valid
	}
	start, end := h.start(r)
	from := h.sortableTime(h.from, start, always)
	to := h.sortableTime(h.to, end, never)
	if from < valid.from || to >= valid.to {
		return valid
	}
	var ended []*version
	for _, v := range versions {
		if v.to == to && (v.from == from || valid.from == from) {
			ended = append(ended, v)
		}
	}
	slices.SortFunc(ended, func(a, b *version) int { return cmp.Compare(h.numberOf(a), h.numberOf(b)) })
	for i, v := range slices.Backward(ended) {
		if h.isNewVersion(v, stored) {
			continue
		}
		maintained := h.onReopen
		if slices.ContainsFunc(versions, func(other *version) bool { return other.from >= valid.to }) {
			maintained = h.onEnd
		}
		validUntil := valid.ends
		h.setEnd(valid, end, h.onEnd, member, changes)
		h.setEnd(v, validUntil, maintained, member, changes)
		if h.numberOf(valid) > h.numberOf(ended[len(ended)-1]) {
			h.numberLast(append(ended[i:], valid), versions, member, changes)
		}
		r.Updated++
		return v
	}
	return valid
}

// numberLast gives the first of some versions the number of the last, and each of the others that of the one before it.
// So the valid version keeps the highest number. No two have one number at any time, since an index may forbid that.
func (h *history) numberLast(moved, all []*version, member int, changes *db.Changes) {
	exchange := func(v *version, number []byte) (old []byte) {
		changes.Add(db.Change{Statement: &h.renumber, Member: member, Key: v.key, Cells: db.Row{number}})
		old, v.cells[0] = v.cells[0], number
		return old
	}
	free := strconv.AppendInt(nil, h.nextNumber(all), 10)
	for _, v := range moved {
		free = exchange(v, free)
	}
	exchange(moved[0], free)
}
