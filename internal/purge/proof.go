package purge

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/user"
	"slices"
	"strings"

	"gooseneck/internal/purge/record"
)

// newProof returns the facts about a delete that an auditor asks for. They outlast an erasure, so they hold no key, and
// in an erasure no condition or value either.
func (d *Delete) newProof() record.Proof {
	settings := &d.setup.Settings
	mask := func(text string) string { return maskSecrets(d.environment.Vars.Secrets, text) }
	var keys []string
	for _, key := range settings.Keys {
		keys = append(keys, key.Column)
	}
	parameters := map[string]string{"keys": strings.Join(keys, ", "), "undo": fmt.Sprint(settings.Undo)}
	add := func(name string, isSet bool, value any) {
		if isSet {
			parameters[name] = mask(fmt.Sprint(value))
		}
	}
	add("match", settings.Match == MatchLoose, settings.Match)
	add("cascade", settings.Cascade, true)
	add("accept_loss", settings.AcceptLoss, true)
	add("run_time", settings.RunTime > 0, settings.RunTime)
	add("where", settings.Where != "", "(not kept in an erasure)")
	add("where", settings.Where != "" && settings.Undo, settings.Where)
	var rules []string
	for _, rule := range settings.Relations {
		rules = append(rules, rule.summary())
	}
	add("rules", rules != nil, strings.Join(rules, "; "))
	for name, limit := range map[string]*int64{
		"max_rows": settings.MaxRows, "max_total_rows": settings.MaxTotalRows, "max_not_found": settings.MaxNotFound,
		"max_errors": settings.MaxErrors,
	} {
		if limit != nil {
			parameters[name] = fmt.Sprint(*limit)
		}
	}
	return record.Proof{
		User: localUser(), DatabaseUser: d.server.User, Started: d.created, Note: mask(settings.Note), KeysSHA256: d.setup.KeysSHA256,
		Parameters: parameters,
	}
}

// summary describes a rule without its values and its condition.
func (r Rule) summary() string {
	text := fmt.Sprintf("%s (%s)", r.Table, strings.Join(r.Columns, ", "))
	if r.References != "" {
		text += " to " + r.References
	}
	text += " " + string(r.Action)
	if r.Set != nil {
		text += " of " + strings.Join(slices.Sorted(maps.Keys(r.Set)), ", ")
	}
	return text
}

// localUser names the account that runs this process, and its machine.
func localUser() string {
	name := fmt.Sprint("uid ", os.Getuid())
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ := os.Hostname() // without it, the account alone has to do
	return strings.TrimSuffix(name+"@"+host, "@")
}

// maxKeysCheckedUnasked is the size up to which an erasure with an indexed key is checked afterwards even with no note.
const maxKeysCheckedUnasked = 10_000

// checkAfterwards counts the rows that the keys still match, after the last commit. Since that reads all keys again, it
// is done only where a proof is likely to be wanted. The delete has succeeded by now, so a failure is only logged.
func (d *Delete) checkAfterwards(ctx context.Context) {
	settings := &d.setup.Settings
	m := d.strategy.match
	isSmallErasure := settings.isErasure() && d.keys.len <= maxKeysCheckedUnasked && (m.IsIndexed() || settings.Match == MatchLoose)
	if settings.Note == "" && !isSmallErasure {
		return
	}
	var remaining int64
	for from := 0; from < d.keys.len; {
		c, err := d.keys.read(from, min(d.keys.len, from+d.conn.KeysPerStatement(m)))
		var rows int64
		if err == nil {
			rows, err = countRows(ctx, d.conn, m.For(c.keys))
		}
		if err != nil {
			d.environment.Log.Warn("the check that no row remains has failed: " + settings.redactRowValues(err).Error())
			return
		}
		remaining += rows
		from += len(c.keys)
	}
	d.committer.amend(func(receipt *record.Receipt) { receipt.RowsRemaining = &remaining })
}
